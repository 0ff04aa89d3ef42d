enum DatabaseCommands {
    static let all: [Command] = []
}
