struct UAFSettings: Sendable {
    init(reader: SettingsReader) throws {}
}
