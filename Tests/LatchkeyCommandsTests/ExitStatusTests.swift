import LatchkeyCoding
import LatchkeyCore
import TestSupport
import Testing

@testable import LatchkeyCommands

@Suite struct ExitStatusTests {
    private static func paths(under command: Command) -> [[String]] {
        command.subcommands.flatMap { next in [[next.name]] + paths(under: next).map { [next.name] + $0 } }
    }

    @Test(arguments: paths(under: CommandLineTool.root))
    func eachCommandPrintsItsHelp(path: [String]) async {
        let outcome = await Outcome(of: path + ["--help"])
        #expect(outcome.status == 0)
        #expect(outcome.output.contains("Usage: latchkey \(path.joined(separator: " ")) "))
        #expect(outcome.errors == "")
        #expect(await Outcome(of: ["help"] + path).output == outcome.output)
    }

    @Test func theVersionIsAResult() async {
        let outcome = await Outcome(of: ["--version"])
        #expect(outcome.status == 0)
        #expect(outcome.output.hasPrefix("latchkey "))
    }

    @Test(arguments: [
        ([], "Usage: latchkey COMMAND"),
        (["user"], "Usage: latchkey user COMMAND"),
        (["frobnicate"], "latchkey: there is no command frobnicate. See 'latchkey --help'."),
        (["\u{1B}[2J"], "there is no command \\u{1b}[2J"),
        (["user", "--version"], "options go after the command"),
        (["user", "import"], "latchkey user import: FILE is missing"),
        (["user", "import", "users.csv", "--encoding", "klingon"], "--encoding must be a name that 'iconv -l' lists"),
    ])
    func wrongUsageExitsWithTwo(arguments: [String], message: String) async {
        let outcome = await Outcome(of: arguments)
        #expect(outcome.status == 2)
        #expect(outcome.output == "")
        #expect(outcome.errors.contains(message))
    }

    @Test func aFailureExitsWithOne() async throws {
        let path = try TemporaryFolder().path + "/missing.csv"
        let outcome = await Outcome(of: ["user", "import", path])
        #expect(outcome.status == 1)
        #expect(outcome.output == "")
        #expect(outcome.errors == "latchkey user import: cannot read \(path): No such file or directory\n")
    }

    @Test(arguments: [(nil, "unreadable"), ([], "malformed"), ([0xE9], "malformed")] as [([UInt8]?, String)])
    func aRefusalExitsWithOneAndStillPrintsItsVerdict(contents: [UInt8]?, reason: String) async throws {
        let folder = try TemporaryFolder()
        defer { withExtendedLifetime(folder) {} }
        let path = folder.path + "/message"
        if let contents { try SystemFile.createIfMissing(path, contents: contents) }
        let outcome = await Outcome(of: ["verify", "uaf", path, "--json"])
        #expect(outcome.status == 1)
        #expect(try JSON(parsing: outcome.output.utf8)["reason"]?.string == reason)
    }
}
