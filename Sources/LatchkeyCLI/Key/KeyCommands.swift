enum KeyCommands {
    static let all: [Command] = [list, info, pin, credentials, reset, create, get, emulate]
}
