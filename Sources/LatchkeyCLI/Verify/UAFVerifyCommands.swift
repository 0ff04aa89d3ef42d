enum UAFVerifyCommands {
    static let all: [Command] = []
}
