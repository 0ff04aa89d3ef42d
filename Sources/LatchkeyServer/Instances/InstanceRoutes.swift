struct InstanceRoutes: Flow {
    let services: Services

    var routes: [Route] { [] }
}

struct InstanceUpkeep: Flow {
    let services: Services

    func run() async throws {}
}
