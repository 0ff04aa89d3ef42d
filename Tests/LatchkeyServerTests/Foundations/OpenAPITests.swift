import TestSupport
import Testing

@testable import LatchkeyServer

@Suite struct OpenAPITests {
    @Test func theFileDescribesExactlyTheRoutesThatAreServed() async throws {
        let paths = try JSON.Object(parsing: Repository.text("docs/openapi.json").utf8).require("paths", .object)
        let described = Set(
            paths.members.flatMap { path, item in (item.object?.members ?? []).map { "\($0.name.uppercased()) \(path)" }
            })
        let served = try await TestServer().server.router.routes.map { "\($0.method) \($0.pattern)" }
        #expect(described.symmetricDifference(served).sorted() == [])
        #expect(served.count == described.count, "a route is declared twice")
    }
}
