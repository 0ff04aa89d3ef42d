final class TrustData: Sendable {
    init(settings: Settings, transport: any HTTPTransport, clock: any WallClock, log: Log) async throws {}
}
