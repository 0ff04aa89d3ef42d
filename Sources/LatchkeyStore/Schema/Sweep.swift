extension Transaction {
    /// Rows stay this long past their expiry, so that a node whose clock is behind still finds a value spent.
    package static let allowedClockSkew: Int64 = 300

    /// Removes up to `batch` expired rows from each table, and returns whether more may remain.
    package func sweep(at now: Int64, batch: Int64) throws -> Bool {
        let cutoff = now - Self.allowedClockSkew
        // An old link should say that it has expired, not that it is unknown.
        let invitationCutoff = now - 30 * 86400
        let tables: [(name: SQL, key: SQL, cutoff: Int64)] = [
            ("spent", "id", cutoff), ("attempts", "id", cutoff), ("sessions", "id", cutoff), ("grants", "id", cutoff),
            ("device_codes", "id", cutoff), ("invitations", "token_hash", invitationCutoff),
        ]
        return try tables.map { table, key, cutoff in
            try connection.execute(
                "DELETE FROM \(table) WHERE \(key) IN (SELECT \(key) FROM \(table) WHERE expires_at < \(cutoff) LIMIT \(batch))"
            )
        }.contains { $0 >= batch }
    }
}
