import TestSupport
import Testing

struct AuditEventTests {
    @Test func theManualListsExactlyTheEventsThatExist() throws {
        let listed = try Repository.text("docs/guides/production.md").split(separator: "\n").flatMap {
            line -> [String] in
            // A row has a prefix such as `user.`, and then the names under it.
            let cells = line.split(separator: " | ")
            guard cells.count > 1, cells[0].hasPrefix("| `"), cells[0].hasSuffix(".`") else { return [] }
            let prefix = cells[0].dropFirst(3).dropLast()
            let pieces = cells[1].split(separator: "`", omittingEmptySubsequences: false)
            return pieces.enumerated().filter { !$0.offset.isMultiple(of: 2) }.map { String(prefix + $0.element) }
        }
        #expect(listed.sorted() == AuditEvent.allCases.map(\.rawValue).sorted())
    }
}
