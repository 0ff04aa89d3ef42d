struct PhoneSettings: Sendable {
    init(reader: SettingsReader) throws {}
}
