/// The background work for phones. Every node runs it about once a second.
struct PhoneUpkeep: Flow {
    let services: Services

    func run() async throws {}
}
