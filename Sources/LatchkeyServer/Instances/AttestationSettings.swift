struct AttestationSettings: Sendable {
    init(reader: SettingsReader) throws {}
}
