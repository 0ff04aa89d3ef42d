import Dispatch

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

enum KeyCommands {
    static let all =
        [list, info, register, signIn, pin, credentials, reset, create, get].map(interruptible) + [emulate]

    /// Makes Ctrl-C cancel the request on the key, which would otherwise still carry it out at a touch.
    private static func interruptible(_ command: Command) -> Command {
        var command = command
        command.run = { [run = command.run] invocation in
            signal(SIGINT, SIG_IGN)
            let task = Task { try await run?(invocation) }
            let interrupts = DispatchSource.makeSignalSource(signal: SIGINT, queue: .global())
            interrupts.setEventHandler { @Sendable in
                task.cancel()
                // A prompt cannot be cancelled.
                DispatchQueue.global().asyncAfter(deadline: .now() + .milliseconds(500)) { _exit(1) }
            }
            interrupts.resume()
            defer { interrupts.cancel() }
            do { try await task.value } catch is CancellationError { throw CommandFailure("interrupted") }
        }
        return command
    }
}
