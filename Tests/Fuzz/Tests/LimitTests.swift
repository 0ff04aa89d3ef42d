import LatchkeyCoding
import LatchkeyCore
import LatchkeyStore
import TestSupport
import Testing

@testable import LatchkeyIdentity
@testable import LatchkeyServer
@testable import LatchkeySupport
@testable import LatchkeyVerify

/// Tries the parsers at the figures of docs/reference/limits.md, and one past them.
@Suite struct LimitTests {
    private typealias Probe = (row: String, read: (Int) throws -> Any)

    @Test func parsersStopWhereTheManualSays() throws {
        func many(_ text: String, _ count: Int) -> String { String(repeating: text, count: count) }
        let root = try Cast.shared.root.der
        let probes: [Probe] = [
            ("JSON nesting", { try JSON(parsing: (many("[", $0) + many("]", $0)).utf8) }),
            ("JSON number", { try JSON(parsing: ("1." + many("0", $0 - 2)).utf8) }),
            ("Combining marks in a row", { try JSON(parsing: "\"a\(many("\u{301}", $0))\"".utf8) }),
            ("CBOR nesting", { try CBOR(decoding: [UInt8](repeating: 0x81, count: $0) + [0]) }),
            ("Fields of a form or query", { try Form(parsing: many("&a=1", $0).utf8, repeatable: ["a"]) }),
            ("URI", { try URI("a:" + many("a", $0 - 2)) }),
            ("Certificate chain", { try CertificatePath.read(Array(repeating: root, count: $0)) }),
            ("Text in a certificate", { try String(certificateText: many("a", $0).bytes) }),
            ("Username", { try User.checkedUsername(many("a", $0)) }),
            ("Scopes in a request", { try Permissions.scopes(in: ["scope": many("a ", $0)]) }),
            ("UAF transaction text", { try UAFTransaction(text: many("a", $0)) }),
        ]
        let rows = try Repository.text("docs/reference/limits.md").split(atByte: "\n").map {
            $0.split(atByte: "|").map(\.trimmed)
        }
        for (name, read) in probes {
            let words = rows.first { $0.first == name }?[1].split(atByte: " ")
            let limit = try #require(words?.first.flatMap { Int($0.filter(\.isNumber)) }, "\(name)")
            #expect([limit, limit + 1].map { (try? read($0)) != nil } == [true, false], "\(name)")
        }
    }
}
