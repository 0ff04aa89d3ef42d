import LatchkeyHTTPClient

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

@main
enum Latchkey {
    /// The one place for it: the packages and the examples' tag take it from `latchkey --version`.
    private static let version = "1.0.0"

    private static let root = Command(
        name: "latchkey", summary: "Passwordless sign-in for native apps, bound to a device.",
        subcommands: [ServeCommand.command] + LoginCommands.all + OperatorCommands.all + DatabaseCommands.all + [
            Command(
                name: "device", summary: "Manage devices, through a running server.", subcommands: DeviceCommands.all),
            Command(name: "app", summary: "Be a phone, in software.", subcommands: AppCommands.all),
            Command(name: "user", summary: "Manage users, through a running server.", subcommands: UserCommands.all),
            Command(name: "key", summary: "Use a security key.", subcommands: KeyCommands.all),
            Command(
                name: "verify", summary: "Explain and verify a captured message, offline.",
                subcommands: VerifyCommands.all + UAFVerifyCommands.all),
        ])

    static func main() async {
        signal(SIGPIPE, SIG_IGN)
        SystemTransport.prepareProcess()
        var (command, path) = (root, root.name)
        var arguments = CommandLine.arguments.dropFirst()
        if arguments.first == "help" { arguments = arguments.dropFirst() + ["--help"] }
        while let next = command.subcommands.first(where: { $0.name == arguments.first }) {
            (command, path) = (next, "\(path) \(next.name)")
            arguments.removeFirst()
        }
        do {
            try await run(command, path: path, arguments: arguments)
        } catch let error as UsageError {
            Terminal.note("\(path): \(error.description.printable()). See '\(path) --help'.")
            exit(2)
        } catch {
            Terminal.note("\(path): \(String(describing: error).printable(limit: 2000))")
            exit(1)
        }
    }

    private static func run(_ command: Command, path: String, arguments: ArraySlice<String>) async throws {
        guard let run = command.run else {
            guard let word = arguments.first else {
                Terminal.note(command.help(path: path))
                exit(2)
            }
            if word == "--version", path == root.name { return Terminal.result("\(root.name) \(version)") }
            guard ["--help", "-h", "help"].contains(word) else {
                throw UsageError(word.hasPrefix("-") ? "options go after the command" : "there is no command \(word)")
            }
            return Terminal.result(command.help(path: path))
        }
        let invocation = try Invocation(arguments, for: command)
        try await invocation.has("help") ? Terminal.result(command.help(path: path)) : run(invocation)
    }
}
