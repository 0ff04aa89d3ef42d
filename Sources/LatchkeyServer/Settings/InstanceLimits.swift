import LatchkeySupport

/// How often in an hour an app may have something stored or Google asked: the setting `attestation.hourly_limits`.
struct InstanceLimits: Sendable {
    private(set) var initializationsPerAddress: Int64 = 1000
    private(set) var bindingsPerInstance: Int64 = 120
    private(set) var googleCallsPerAddress: Int64 = 600
    private(set) var googleCallsPerInstance: Int64 = 30
}

extension InstanceLimits {
    /// A short `lifetime` of attestations needs more renewals, and the defaults make room for them.
    init(reader: SettingsReader, lifetime: Int64) throws {
        self.init()
        let read = { (name: String) in try reader.number(name, in: 1...1_000_000_000) }
        let renewals = lifetime < 3600 ? 2 * 3600 / lifetime : 0
        initializationsPerAddress = try read("initializations_per_address") ?? initializationsPerAddress
        bindingsPerInstance = try read("key_bindings_per_instance") ?? bindingsPerInstance + renewals
        googleCallsPerAddress = try read("google_calls_per_address") ?? googleCallsPerAddress
        googleCallsPerInstance = try read("google_calls_per_instance") ?? googleCallsPerInstance + renewals
    }
}
