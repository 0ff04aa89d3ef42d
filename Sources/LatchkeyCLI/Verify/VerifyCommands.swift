enum VerifyCommands {
    static let all: [Command] = []
}
