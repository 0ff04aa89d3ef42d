import LatchkeyCoding
import Testing

@testable import LatchkeyCommands

@Suite struct InvocationTests {
    private static let command = Command(
        name: "greet", summary: "Greet.", operands: ["NAME", "[TITLE]"],
        options: [Option("count", "N", summary: ""), Option("tag", "TAG", repeatable: true, summary: ""), .json])

    private func parse(_ arguments: [String]) throws -> Invocation {
        try Invocation(arguments, for: Self.command)
    }

    @Test func optionsTakeEitherSpellingAnywhere() throws {
        let invocation = try parse(["--tag", "a", "ada", "--tag=b=c", "--json", "--tag=", "Dr"])
        #expect(invocation.operands == ["ada", "Dr"])
        #expect(invocation.values("tag") == ["a", "b=c", ""])
        #expect(invocation.has("json"))
        #expect(!invocation.has("count"))
    }

    @Test func whatFollowsTwoHyphensIsAnOperand() throws {
        #expect(try parse(["--", "--json", "-h"]).operands == ["--json", "-h"])
    }

    @Test(arguments: ["--help", "-h"]) func helpNeedsNoOperands(flag: String) throws {
        #expect(try parse([flag]).has("help"))
    }

    @Test(arguments: [
        ([], "NAME is missing"),
        (["a", "b", "secret"], "there are too many arguments"),
        (["a", "b", "-json"], "there are too many arguments; an option starts with two hyphens"),
        (["a", "--token=secret"], "there is no option --token"),
        (["a", "--count"], "--count needs a value"),
        (["a", "--count=1", "--count=2"], "--count is given twice"),
        (["a", "--json=yes"], "--json takes no value"),
    ])
    func aMistakeIsNamedAndNoValueIsRepeated(arguments: [String], message: String) {
        let error = #expect(throws: UsageError.self) { try parse(arguments) }
        #expect(error?.description == message)
    }

    @Test func aValueIsReadAsItsKind() throws {
        let count = { (arguments: [String]) in try parse(arguments).value("count", as: "a number") { Int($0) } }
        #expect(try count(["a", "--count", "7"]) == 7)
        #expect(try count(["a"]) == nil)
        let error = #expect(throws: UsageError.self) { try count(["a", "--count", "many"]) }
        #expect(error?.description == "--count must be a number")
    }
}
