/// The setting `phone`.
struct PhoneSettings: Sendable {
    /// Whether the sign-in page offers "Sign in with your phone".
    let allowsSignIn: Bool
    let requiresAttestation: Bool
    let deviceLimit: Int64?
    /// The seconds from a key's enrolment until it may approve.
    let waitingTime: Int64
    /// For one username, in five minutes.
    let signInPushLimit: Int64
    let gateways: PushGateways
    /// What strangers may make one node write.
    let signInAllowance: Allowance
    let signInsByAddress: RateLimiter

    init(reader: SettingsReader) throws {
        self = try reader.section("phone", Self.init(section:))
    }

    private init(section: SettingsReader) throws {
        allowsSignIn = try section.optional("sign_in", .bool) ?? true
        requiresAttestation = try section.optional("require_attestation", .bool) ?? false
        deviceLimit = try section.number("device_limit", in: 1...100)
        waitingTime = try section.number("waiting_time", in: 0...30 * 86400) ?? 0
        signInPushLimit = try section.number("sign_in_pushes", in: 0...1000) ?? 5
        gateways = try PushGateways(reader: section)
        signInAllowance = Allowance(perSecond: 50, burst: 2000)
        signInsByAddress = RateLimiter(Rate(perSecond: 1, burst: 120))
    }

    /// Whether a key that came through this instance, or through none, counts.
    func accepts(instanceID: String?) -> Bool { instanceID != nil || !requiresAttestation }

    /// The console takes only passkeys, so its administrators can always have one.
    func allowsPasskey(for user: User) -> Bool { !requiresAttestation || user.isAdmin }
}

extension Settings {
    var hasPhoneApp: Bool { clients.contains { $0.isFirstParty && !$0.isConfidential } }
    var offersPhoneSignIn: Bool { phone.allowsSignIn && hasPhoneApp }
}
