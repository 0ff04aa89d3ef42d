struct ClientUAFSettings: Sendable {
    init(reader: SettingsReader) throws {}
}
