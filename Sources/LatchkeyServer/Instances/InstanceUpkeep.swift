/// Keeps the lists fresh, revokes the devices that Google's list names, and forgets those that nobody has used.
struct InstanceUpkeep: Flow {
    private static let batch = 500
    private static let unclaimedLifetime: Int64 = 90 * 86400

    let services: Services

    func run() async throws {
        let now = services.clock.now.unixSeconds
        await services.trustData.refresh(at: now)
        let serials = services.trustData.latestStatusList.serials
        for start in stride(from: 0, to: serials.count, by: Self.batch) {
            try await revokeDevices(under: Array(serials[start...].prefix(Self.batch)), at: now)
        }
        guard services.trustData.isDue("unclaimed devices", every: 86400, at: now) else { return }
        let cutoff = now - Self.unclaimedLifetime
        while try await database.write({
            try $0.deleteUnclaimedDevices(lastSeenBefore: cutoff, batch: Int64(Self.batch))
        }),
            !Task.isCancelled
        {}
    }

    /// One factory certificate can stand for many thousands of devices, so they go a few at a time.
    private func revokeDevices(under serials: [String], at now: Int64) async throws {
        while !Task.isCancelled {
            let ids = try await database.read { try $0.liveDeviceIDs(underCertificates: serials, limit: 100) }
            guard !ids.isEmpty else { return }
            try await database.write { transaction in
                for id in ids { try transaction.revoke(deviceID: id, for: nil, by: .statusList, at: now, request: nil) }
            }
        }
    }
}
