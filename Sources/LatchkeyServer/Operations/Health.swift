import LatchkeyCoding
import LatchkeyCore
import LatchkeyStore

struct Health: Sendable {
    /// They are neither limited nor logged.
    static let paths = [Endpoint.liveness, Endpoint.readiness]

    let database: any Database

    func live(_: Request) -> HTTPResponse { .json(JSON.Object(["status": "ok"])) }

    func ready(_: Request) async throws -> HTTPResponse {
        _ = try await database.read { try $0.property(.schemaVersion) }
        return .json(JSON.Object(["status": "ready"]))
    }
}
