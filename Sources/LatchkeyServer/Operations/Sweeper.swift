/// Removes what has expired, in small batches, so that requests' writes get their turns in between.
struct Sweeper: Flow {
    private static let batch: Int64 = 500
    /// How long failures that name no user are kept.
    private static let strangersSeconds: Int64 = 7 * 86400

    let services: Services

    func run() async throws {
        let now = services.clock.now.unixSeconds
        while try await database.write({ try $0.sweep(at: now, batch: Self.batch) }), !Task.isCancelled {}
        let strangersCutoff = now - Self.strangersSeconds
        while try await database.write({ try $0.sweepStrangersFailures(before: strangersCutoff, batch: Self.batch) }),
            !Task.isCancelled
        {}
        guard let retention = settings.operations.auditRetentionSeconds else { return }
        while try await database.write({ try $0.sweepAudit(before: now - retention, batch: Self.batch) }),
            !Task.isCancelled
        {}
    }
}
