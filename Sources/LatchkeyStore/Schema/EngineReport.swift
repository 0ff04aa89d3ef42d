/// What an engine says of itself.
package struct EngineReport: Sendable {
    package let name: String
    package var warnings: [String] = []
}

extension Transaction {
    /// Throws if SQLite finds its file damaged.
    package func examineEngine() throws -> EngineReport {
        let text = { (sql: SQL) in try connection.query(sql).first?.values.first.flatMap(String.init(sqlValue:)) ?? "" }
        guard connection.dialect == .postgres else {
            let verdict = try text("PRAGMA quick_check(1)")
            guard verdict == "ok" else { throw StoreError(.damaged, "SQLite: the file is damaged: " + verdict) }
            return EngineReport(name: "SQLite " + (try text("SELECT sqlite_version()")))
        }
        var report = EngineReport(name: "PostgreSQL " + (try text("SHOW server_version")))
        if try text("SHOW fsync") == "off" {
            report.warnings.append("fsync is off, so a power cut can lose or damage what was acknowledged")
        }
        if try text("SHOW synchronous_standby_names").isEmpty || text("SHOW synchronous_commit") == "local",
            try exists("SELECT 1 FROM pg_stat_replication")
        {
            report.warnings.append("commits wait for no standby, so a failover can lose what was acknowledged")
        }
        return report
    }
}
