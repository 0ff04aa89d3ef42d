import TestSupport
import Testing

struct AuditEventTests {
    @Test func theManualListsExactlyTheEventsThatExist() throws {
        let listed = try Repository.text("docs/reference/events.md").split(separator: "\n").flatMap {
            line -> [String] in
            // A row starts with the names of its events, and only those have a dot.
            let cells = line.split(separator: " | ")
            guard cells.count > 1, cells[0].hasPrefix("| `"), cells[0].contains(".") else { return [] }
            let pieces = cells[0].split(separator: "`", omittingEmptySubsequences: false)
            return pieces.enumerated().filter { !$0.offset.isMultiple(of: 2) }.map { String($0.element) }
        }
        #expect(listed.sorted() == AuditEvent.allCases.map(\.rawValue).sorted())
    }
}
