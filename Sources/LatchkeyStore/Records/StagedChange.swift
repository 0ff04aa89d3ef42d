import LatchkeyCoding

/// A line of an import that names a user who exists. It waits in a table of its own, and changes nothing before the
/// import is committed.
package struct StagedChange: Sendable {
    package enum State: String, Sendable, EnumColumn {
        /// The line says nothing new. It is kept so that a second line for the same user is noticed.
        case unchanged
        case pending, done
        /// It was not made: the user had been changed in the meantime, or a rule refused it when its turn came.
        case overtaken
    }

    package let userID: String
    package let line: Int64
    package var state: State
    package let profile: ImportedProfile
    /// What changes, by the admin API's names, and `enabled` for a user who is switched back on.
    package let fields: [String]
    /// Of the user as they were when the line was checked.
    package let fingerprint: String

    package init(userID: String, line: Int64, profile: ImportedProfile, fields: [String], fingerprint: String) {
        self.userID = userID
        self.line = line
        self.profile = profile
        self.fields = fields
        self.fingerprint = fingerprint
        state = fields.isEmpty ? .unchanged : .pending
    }
}

extension StagedChange: Record {
    init(row: Row) throws {
        let details: JSON.Object = try row["details"]
        try self.init(
            userID: row["user_id"], line: row["line"],
            profile: ImportedProfile(json: details.require("profile", .object)),
            fields: details.require("fields", .strings), fingerprint: details.require("fingerprint", .string))
        state = try row["state"]
    }

    fileprivate var details: JSON.Object {
        JSON.Object(["profile": profile.object, "fields": fields, "fingerprint": fingerprint])
    }
}

/// What an import does to users who exist.
package struct ChangeCounts: Sendable {
    package var updated: Int64 = 0
    package var unchanged: Int64 = 0
    /// Of the updated: those who are switched off, and back on.
    package var disabled: Int64 = 0
    package var enabled: Int64 = 0
    /// Of the updated: those whose change is still to be made, and those whose change never will be.
    package var pending: Int64 = 0
    package var overtaken: Int64 = 0
    /// An import adds no credential to an account that exists.
    package var skippedCredentials: Int64 = 0

    package init() {}

    package init(json: JSON.Object) throws {
        updated = try json.require("updated", .integer)
        unchanged = try json.require("unchanged", .integer)
        disabled = try json.require("disabled", .integer)
        enabled = try json.require("enabled", .integer)
        pending = try json.require("pending", .integer)
        overtaken = try json.require("overtaken", .integer)
        skippedCredentials = try json.require("skipped_credentials", .integer)
    }

    package var object: JSON.Object {
        JSON.Object([
            "updated": updated, "unchanged": unchanged, "disabled": disabled, "enabled": enabled, "pending": pending,
            "overtaken": overtaken, "skipped_credentials": skippedCredentials,
        ])
    }
}

extension ChangeCounts: JSONColumn {}

extension Transaction {
    /// The username and external ID are given if the change brings new ones, so that no other line can take them too.
    package func insert(_ change: StagedChange, taking username: UsernameKey?, externalID: String?, in job: UserImport)
        throws
    {
        try enqueue(
            """
            INSERT INTO import_changes (import_id, user_id, line, state, new_username_key, new_external_id, details,
                expires_at)
            VALUES (\(job.id), \(change.userID), \(change.line), \(change.state), \(username), \(externalID),
                \(change.details), \(job.deadline))
            """)
    }

    package func stagedChange(userID: String, of job: UserImport) throws -> StagedChange? {
        try first("SELECT * FROM import_changes WHERE import_id = \(job.id) AND user_id = \(userID)")
    }

    package func stagedChange(taking username: UsernameKey, of job: UserImport) throws -> StagedChange? {
        try first("SELECT * FROM import_changes WHERE new_username_key = \(username) AND import_id = \(job.id)")
    }

    package func stagedChange(takingExternalID id: String, of job: UserImport) throws -> StagedChange? {
        try first("SELECT * FROM import_changes WHERE new_external_id = \(id) AND import_id = \(job.id)")
    }

    /// The first, in the order of their lines.
    package func stagedChanges(_ state: StagedChange.State, of job: UserImport, limit: Int64) throws -> [StagedChange] {
        try all(
            "SELECT * FROM import_changes WHERE import_id = \(job.id) AND state = \(state) ORDER BY line LIMIT \(limit)"
        )
    }

    package func setState(_ state: StagedChange.State, of change: StagedChange, in job: UserImport) throws {
        try enqueue(
            "UPDATE import_changes SET state = \(state) WHERE import_id = \(job.id) AND user_id = \(change.userID)")
    }
}
