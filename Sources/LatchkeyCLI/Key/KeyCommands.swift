enum KeyCommands {
    static let all: [Command] = []
}
