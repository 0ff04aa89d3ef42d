/// How long things last, in seconds.
struct Lifetimes: Sendable {
    static let longestAccessToken: Int64 = 86400
    /// How recent a sign-in must be to change an account.
    static let recentSignIn: Int64 = 300

    private static let year: Int64 = 366 * 86400

    /// ID tokens last as long.
    let accessToken: Int64
    /// Counted from the last use.
    let refreshToken: Int64
    let browserSession: Int64
    let invitation: Int64

    init(reader: SettingsReader) throws {
        accessToken = try reader.number("access_token", in: 1...Self.longestAccessToken) ?? 300
        refreshToken = try reader.number("refresh_token", in: 1...10 * Self.year) ?? 90 * 86400
        browserSession = try reader.number("browser_session", in: 60...Self.year) ?? 12 * 3600
        invitation = try reader.number("invitation", in: 1...Self.year) ?? 86400
    }
}
