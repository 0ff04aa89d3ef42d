enum LoginCommands {
    static let all: [Command] = []
}
