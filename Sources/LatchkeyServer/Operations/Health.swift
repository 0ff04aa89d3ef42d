struct Health: Flow {
    static let paths = ["/healthz", "/readyz"]

    let services: Services

    var routes: [Route] {
        [Route("GET", "/healthz") { _ in .json(JSON.Object(["status": "ok"])) }, Route("GET", "/readyz", ready)]
    }

    private func ready(_: Request) async throws -> HTTPResponse {
        _ = try await database.read { try $0.property(.schemaVersion) }
        return .json(JSON.Object(["status": "ready"]))
    }
}
