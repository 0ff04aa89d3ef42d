import LatchkeyCoding
import LatchkeyCore

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// Results go to standard output; prompts and progress go to standard error.
///
/// Pass text that came from elsewhere through `printable()` first. `table` does so itself.
enum Terminal {
    enum Stream {
        case standardOutput, standardError
    }

    /// Unbuffered, so that a program reading a pipe sees each line at once. Tests bind their own.
    @TaskLocal static var write: @Sendable (String, Stream) -> Void = { text, stream in
        SystemFile.writeAll(text.bytes, to: stream == .standardOutput ? STDOUT_FILENO : STDERR_FILENO)
    }

    static func result(_ text: String) { write(text + "\n", .standardOutput) }
    static func note(_ text: String) { write(text + "\n", .standardError) }

    static func table(_ rows: [[String]]) -> String {
        let rows = rows.map { $0.map { $0.printable() } }
        let widths = (0..<(rows.map(\.count).max() ?? 0)).map { column in
            rows.compactMap { $0.dropFirst(column).first?.count }.max() ?? 0
        }
        return rows.map { row in
            zip(row.dropLast(), widths).map { $0 + String(repeating: " ", count: $1 - $0.count + 2) }.joined()
                + (row.last ?? "")
        }.joined(separator: "\n")
    }

    /// Nil at the end of input.
    static func ask(_ prompt: String) -> String? {
        write(prompt, .standardError)
        return readLine()
    }

    /// Reads a line without showing it.
    static func askSecret(_ prompt: String) -> String? {
        var original = termios()
        guard tcgetattr(STDIN_FILENO, &original) == 0 else { return ask(prompt) }
        var hidden = original
        hidden.c_lflag = hidden.c_lflag & ~tcflag_t(ECHO) | tcflag_t(ECHONL)
        tcsetattr(STDIN_FILENO, TCSANOW, &hidden)
        defer { tcsetattr(STDIN_FILENO, TCSANOW, &original) }
        return ask(prompt)
    }

    static func confirm(_ question: String) -> Bool {
        ["y", "yes"].contains(ask(question + " [y/N] ")?.trimmed.lowercased())
    }
}
