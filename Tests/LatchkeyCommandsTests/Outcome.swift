import LatchkeyCoding
import LatchkeyCore

@testable import LatchkeyCommands

/// How one run of `latchkey` inside this process ended, and what it printed.
struct Outcome {
    let status: Int32
    let output: String
    let errors: String

    init(of arguments: [String]) async {
        let printed = Locked<[Terminal.Stream: String]>([:])
        let record: @Sendable (String, Terminal.Stream) -> Void = { text, stream in
            printed.withLock { $0[stream, default: ""] += text }
        }
        status = await Terminal.$write.withValue(record) { await CommandLineTool.run(arguments).rawValue }
        output = printed.withLock { $0[.standardOutput] ?? "" }
        errors = printed.withLock { $0[.standardError] ?? "" }
    }
}
