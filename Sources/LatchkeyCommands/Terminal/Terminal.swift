import LatchkeyCoding
import LatchkeyCore

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// Results go to standard output; prompts and progress go to standard error.
///
/// Whatever is shown is `escaped`, so no text can steer the terminal. Line ends pass, so a value from elsewhere that must
/// stay on its line goes through `printable()` first. `table` does that itself.
enum Terminal {
    enum Stream {
        case standardOutput, standardError
    }

    /// Unbuffered, so that a program reading a pipe sees each line at once. Tests bind their own.
    @TaskLocal static var write: @Sendable (String, Stream) -> Void = { text, stream in
        SystemFile.writeAll(text.bytes, to: stream == .standardOutput ? STDOUT_FILENO : STDERR_FILENO)
    }

    static func result(_ text: String) { write(escaped(text) + "\n", .standardOutput) }
    static func partOfResult(_ text: String) { write(escaped(text), .standardOutput) }
    static func note(_ text: String) { write(escaped(text) + "\n", .standardError) }

    /// The text with its control, direction and invisible characters written as JSON's escapes, so that JSON keeps its
    /// meaning. Line ends stay, and so do the joiners that scripts and emoji need.
    static func escaped(_ text: String) -> String {
        if text.isPrintableASCII { return text }
        var result = ""
        for scalar in text.unicodeScalars {
            if scalar.isControlOrFormat, scalar != "\n", !scalar.properties.isJoinControl {
                for unit in scalar.utf16 { result += "\\u" + [UInt8(unit >> 8), UInt8(unit & 0xFF)].hex }
            } else {
                result.unicodeScalars.append(scalar)
            }
        }
        return result
    }

    static func table(_ rows: [[String]]) -> String {
        var widths: [Int] = []
        return table(rows, widening: &widths)
    }

    /// For a table that is printed in parts. Its columns grow when a later part needs that.
    static func table(_ rows: [[String]], widening widths: inout [Int]) -> String {
        let rows = rows.map { $0.map { $0.printable() } }
        for row in rows {
            widths += repeatElement(0, count: max(0, row.count - widths.count))
            for (column, cell) in row.enumerated() { widths[column] = max(widths[column], cell.count) }
        }
        return rows.map { row in
            zip(row.dropLast(), widths).map { $0 + String(repeating: " ", count: $1 - $0.count + 2) }.joined()
                + (row.last ?? "")
        }.joined(separator: "\n")
    }

    /// Nil at the end of input.
    static func ask(_ prompt: String) -> String? {
        write(escaped(prompt), .standardError)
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
