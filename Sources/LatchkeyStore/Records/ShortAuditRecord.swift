import LatchkeyCoding

/// How the records that every sign-in makes are stored. Each reads back as the `AuditRecord` that it was made from.
///
/// Its event is one letter. Its user, client and details repeat from one sign-in to the next, so they are numbers of
/// `audit_texts`. What does not repeat, the grant's ID and the address, is packed as bytes.
struct ShortAuditRecord {
    /// The trigger `queue_webhooks` holds these letters too, so a change takes a migration step.
    enum Code: String, CaseIterable, EnumColumn {
        case signedIn = "S"
        case authorized = "A"
        case grantStarted = "G"
        case grantEnded = "E"

        init?(event: String) {
            guard let code = Self.allCases.first(where: { $0.event.rawValue == event }) else { return nil }
            self = code
        }

        var event: AuditEvent {
            switch self {
            case .signedIn: .signedIn
            case .authorized: .authorized
            case .grantStarted: .grantStarted
            case .grantEnded: .grantEnded
            }
        }

        fileprivate var grantIDLength: Int { self == .grantStarted || self == .grantEnded ? 16 : 0 }
    }

    /// PostgreSQL cannot index much more.
    private static let longestText = 1024

    let time: Int64
    let code: Code
    let userID: String
    let clientID: String?
    let details: String
    let packed: [UInt8]

    /// Nil for a record that is stored in full: one of another event, or one that this form would change or not shorten.
    init?(_ record: AuditRecord) {
        guard let code = Code(event: record.event), let userID = record.userID, record.actor == nil,
            record.actorID == nil, record.details["operation_id"] == nil,
            let address = record.address.map(PackedAddress.bytes(of:)) ?? []
        else { return nil }
        var repeating = record.details
        var grantID: [UInt8] = []
        if code.grantIDLength > 0 {
            guard let first = repeating.members.first, first.name == "grant_id", let text = first.value.string,
                let bytes = try? [UInt8](base64URL: text), bytes.count == code.grantIDLength, bytes.base64URL == text
            else { return nil }
            grantID = bytes
            repeating["grant_id"] = nil
        }
        time = record.time
        self.code = code
        self.userID = userID
        clientID = record.clientID
        details = repeating.jsonText
        packed = grantID + address
        guard max(userID.utf8.count, clientID?.utf8.count ?? 0, details.utf8.count) <= Self.longestText else {
            return nil
        }
    }
}

extension AuditRecord {
    /// What to select from `audit` for a record of either form.
    static let columns: SQL = """
        audit.*, (SELECT value FROM audit_texts WHERE number = audit.user_ref) AS short_user,
        (SELECT value FROM audit_texts WHERE number = audit.client_ref) AS short_client,
        (SELECT value FROM audit_texts WHERE number = audit.details_ref) AS short_details
        """

    init(shortRow row: Row) throws {
        let code: ShortAuditRecord.Code = try row["event"]
        let packed: [UInt8] = try row["packed"]
        let repeating: JSON.Object = try row["short_details"]
        let grantID = Array(packed.prefix(code.grantIDLength))
        try self.init(
            time: row["occurred_at"], event: code.event.rawValue, userID: row["short_user"] as String,
            clientID: row["short_client"], address: PackedAddress.text(of: Array(packed.dropFirst(grantID.count))),
            details: grantID.isEmpty ? repeating : JSON.Object(["grant_id": grantID.base64URL]).merging(repeating))
    }
}

extension Transaction {
    /// How far ahead a text is marked as used, so that few records have to write to it.
    private static let auditTextLease: Int64 = 30 * 86400

    func insert(_ record: ShortAuditRecord) throws {
        try enqueue(
            """
            INSERT INTO audit (occurred_at, event, details, user_ref, client_ref, details_ref, packed)
            VALUES (\(record.time), \(record.code), '', \(numbers(ofTextsIn: record)), \(record.packed))
            """)
    }

    /// Stores its user, client and details, or extends their leases, and gives their numbers.
    private func numbers(ofTextsIn record: ShortAuditRecord) throws -> SQL {
        let (user, client, details, time) = (record.userID, record.clientID, record.details, record.time)
        // The sum keeps the planner to the index by value.
        let leased: SQL = """
            (SELECT number FROM audit_texts WHERE value = \(user) AND used_until + 0 >= \(time)),
            (SELECT number FROM audit_texts WHERE value = \(client) AND used_until + 0 >= \(time)),
            (SELECT number FROM audit_texts WHERE value = \(details) AND used_until + 0 >= \(time))
            """
        let end = time + Self.auditTextLease
        let renewal: SQL = """
            ON CONFLICT (value) DO UPDATE SET used_until = excluded.used_until WHERE audit_texts.used_until < \(time)
            """
        switch connection.dialect {
        case .sqlite:
            let found = try connection.query("SELECT \(leased)").first?.values ?? []
            guard found.count != 3 || found.contains(.null) else { return "\(found[0]), \(found[1]), \(found[2])" }
            for case (let text?, .null) in zip([user, client, details], found) {
                try enqueue("INSERT INTO audit_texts (value, used_until) VALUES (\(text), \(end)) \(renewal)")
            }
        case .postgres:
            // To ask first would cost a round trip. A conflict locks its row even if that is not updated, so texts with a
            // lease are left out, or a client's sign-ins would take turns. NOT EXISTS could be planned as a scan.
            try enqueue(
                """
                INSERT INTO audit_texts (value, used_until)
                SELECT DISTINCT needed, \(end) FROM (VALUES (\(user)), (\(client)), (\(details))) AS texts (needed)
                WHERE needed IS NOT NULL
                AND ((SELECT used_until FROM audit_texts WHERE value = needed) >= \(time)) IS NOT TRUE
                ORDER BY needed \(renewal)
                """)
        }
        return leased
    }

    /// Nil if no short record has this text.
    func auditNumber(of text: String) throws -> Int64? {
        try connection.query("SELECT number FROM audit_texts WHERE value = \(text)").first.map { try $0["number"] }
    }

    /// Removes texts that were last used before the cutoff, and before every short record that is left. Returns whether
    /// more may remain.
    package func sweepAuditTexts(before cutoff: Int64, batch: Int64) throws -> Bool {
        let audit = connection.dialect.table("audit", by: "audit_by_event")
        var oldest = cutoff
        for code in ShortAuditRecord.Code.allCases {
            let rows = try connection.query(
                "SELECT occurred_at FROM \(audit) WHERE event = \(code) ORDER BY occurred_at LIMIT 1")
            if let row = rows.first { oldest = try min(oldest, row["occurred_at"]) }
        }
        return try connection.execute(
            """
            DELETE FROM audit_texts
            WHERE number IN (SELECT number FROM audit_texts WHERE used_until < \(oldest) LIMIT \(batch))
            """) >= batch
    }
}
