enum AppCommands {
    static let all: [Command] = []
}
