struct OperationsSettings: Sendable {
    let limitsRates: Bool

    init(reader: SettingsReader) throws {
        limitsRates = try reader.section("rate_limit") { try $0.optional("enabled", .bool) ?? true }
    }
}
