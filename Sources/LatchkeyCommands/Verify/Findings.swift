import LatchkeyCoding
import LatchkeyCore
import LatchkeyVerify

/// What a `verify` command has learnt about a message, for a program and for a person.
struct Findings {
    private var members = JSON.Object()
    private var rows: [[String]] = []

    /// The members named here are printed even when nothing is known about them.
    init(members names: [String]) {
        for name in names { members[name] = .null }
    }

    /// `text` is what a person reads in place of the value.
    mutating func add(_ name: String, _ label: String, _ value: (any JSONRepresentable)?, text: String? = nil) {
        guard let json = value?.json else { return }
        members[name] = json
        rows.append([label, text ?? json.string ?? json.bool.map { $0 ? "yes" : "no" } ?? json.jsonText])
    }

    /// For a value that a person reads as several rows.
    mutating func add(_ name: String, _ value: (any JSONRepresentable)?, rows: [[String]]) {
        members[name] = value?.json
        self.rows += rows
    }

    /// Prints the verdict of `verify` with its findings, and fails the command if it is a refusal.
    /// `advice` says what to do about a refusal, by its code.
    mutating func report(
        for invocation: Invocation, malformed: VerificationError.Code, advice: [VerificationError.Code: String] = [:],
        verify: (inout Findings, _ text: String) throws -> Void
    ) throws {
        var refusal: VerificationError?
        do {
            let text = try TextFile.read(invocation.operands[0])
            guard !text.isEmpty else { throw MalformedInput("the file is empty") }
            try verify(&self, text)
        } catch let error as SystemFailure {
            refusal = VerificationError(.init(rawValue: "unreadable"), error.description)
        } catch let error as VerificationError {
            refusal = error
        } catch let error as MalformedInput {
            refusal = VerificationError(malformed, error.reason)
        }
        let verdict = JSON.Object([
            "ok": refusal == nil, "reason": refusal?.code.rawValue.json ?? JSON.null, "detail": refusal?.reason,
        ])
        let headline = refusal.map { "Refused (\($0.code.rawValue))" } ?? "Verified"
        let caution = refusal == nil ? "" : "What the message claims, none of it proven:\n"
        invocation.report(
            verdict.merging(members), text: rows.isEmpty ? headline : "\(headline)\n\n\(caution)\(Terminal.table(rows))"
        )
        if let refusal { throw CommandFailure(refusal.reason + (advice[refusal.code].map { ". " + $0 } ?? "")) }
    }
}
