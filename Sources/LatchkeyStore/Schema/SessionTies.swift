extension Migrations {
    /// A new sign-in looks up the devices of the one that it replaces.
    static func sessionTies(_ dialect: Dialect) -> [SQL] {
        ["CREATE INDEX device_sessions_by_session ON device_sessions (session_id)"]
    }
}
