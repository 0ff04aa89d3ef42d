import LatchkeyHTTPClient

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// The `latchkey` program: finds the command that the arguments name, runs it, and tells how it ended.
package enum CommandLineTool {
    enum ExitStatus: Int32 {
        case done = 0
        case failed = 1
        case wrongUsage = 2
    }

    /// The one place for it: the packages and the examples' tag take it from `latchkey --version`.
    static let version = "2.0.0"

    private static let reference: ReferenceCommands = ReferenceCommands(version: version) { root }

    static let root: Command = Command(
        name: "latchkey", summary: "Passwordless sign-in for native apps, bound to a device.",
        subcommands: [ServeCommand.command] + LoginCommands.all + OperatorCommands.all + DatabaseCommands.all + [
            ClientCommands.group,
            Command(
                name: "device", summary: "Manage devices, through a running server.", subcommands: DeviceCommands.all),
            Command(name: "app", summary: "Be a phone, in software.", subcommands: AppCommands.all),
            Command(name: "user", summary: "Manage users, through a running server.", subcommands: UserCommands.all),
            Command(
                name: "api-token", summary: "Manage the admin API's tokens, through a running server.",
                subcommands: APITokenCommands.all),
            MailCommands.group,
            Command(name: "key", summary: "Use a security key.", subcommands: KeyCommands.all),
            Command(
                name: "verify", summary: "Explain and verify a captured message, offline.",
                subcommands: VerifyCommands.all + UAFVerifyCommands.all),
        ] + reference.all)

    package static func main() async -> Never {
        signal(SIGPIPE, SIG_IGN)
        SystemTransport.prepareProcess()
        let status = await run(Array(CommandLine.arguments.dropFirst()))
        exit(status.rawValue)
    }

    /// Takes the arguments that follow the program's name.
    static func run(_ arguments: [String]) async -> ExitStatus {
        var arguments = arguments[...]
        if arguments.first == "help" { arguments = arguments.dropFirst() + ["--help"] }
        var command = root
        var path = root.name
        while let next = command.subcommands.first(where: { $0.name == arguments.first }) {
            command = next
            path += " " + next.name
            arguments.removeFirst()
        }
        do {
            return try await run(command, path: path, arguments: arguments)
        } catch {
            // The arguments themselves may be what is wrong, so this cannot wait for them to be parsed.
            let asJSON = arguments.prefix { $0 != "--" }.contains("--json")
            ErrorReport(error: error).show(for: path, asJSON: asJSON)
            return error is UsageError ? .wrongUsage : .failed
        }
    }

    private static func run(_ command: Command, path: String, arguments: ArraySlice<String>) async throws -> ExitStatus
    {
        guard let run = command.run else { return try describe(group: command, path: path, word: arguments.first) }
        let invocation = try Invocation(arguments, for: command)
        if invocation.has("help") {
            Terminal.result(command.help(path: path))
        } else {
            try await run(invocation)
        }
        return .done
    }

    /// Answers a group's name that is followed by no command of the group.
    private static func describe(group: Command, path: String, word: String?) throws -> ExitStatus {
        guard let word else {
            Terminal.note(group.help(path: path))
            return .wrongUsage
        }
        switch word {
        case "--version" where path == root.name:
            Terminal.result("\(root.name) \(version)")
        case "--help", "-h", "help":
            Terminal.result(group.help(path: path))
        default:
            throw UsageError(word.hasPrefix("-") ? "options go after the command" : "there is no command \(word)")
        }
        return .done
    }
}
