enum DeviceCommands {
    static let all: [Command] = []
}
