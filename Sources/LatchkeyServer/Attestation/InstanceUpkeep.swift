import LatchkeyCore
import LatchkeyIdentity
import LatchkeyStore

/// Keeps the lists fresh, revokes the devices that Google's list names, and forgets those that nobody has used.
struct InstanceUpkeep: Sendable {
    private static let batch = 500
    private static let unclaimedLifetime: Int64 = 90 * 86400

    let trustData: TrustData
    let database: any Database
    let clock: any WallClock

    func run() async throws {
        let now = clock.now.unixSeconds
        await trustData.refresh(at: now)
        let serials = trustData.latestStatusList.serials
        for start in stride(from: 0, to: serials.count, by: Self.batch) {
            try await revokeDevices(under: Array(serials[start...].prefix(Self.batch)), at: now)
        }
        guard trustData.isDue("unclaimed devices", every: 86400, at: now) else { return }
        try await database.writeInBatches {
            try $0.deleteUnclaimedDevices(lastSeenBefore: now - Self.unclaimedLifetime, batch: Int64(Self.batch))
        }
    }

    /// One factory certificate can stand for many thousands of devices, so they go a few at a time.
    private func revokeDevices(under serials: [String], at now: Int64) async throws {
        let context = ActionContext(now: now)
        while !Task.isCancelled {
            let ids = try await database.read { try $0.liveDeviceIDs(underCertificates: serials, limit: 100) }
            guard !ids.isEmpty else { return }
            try await database.write { transaction in
                for id in ids {
                    try DeviceRevocation.revoke(
                        deviceID: id, for: nil, by: .statusList, context: context, in: transaction)
                }
            }
        }
    }
}
