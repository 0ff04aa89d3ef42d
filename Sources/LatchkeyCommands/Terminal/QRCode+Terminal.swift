import LatchkeyServer

extension Terminal {
    /// Two rows of modules to a line, black on white whatever the terminal's own colours are.
    static func qrCode(_ text: String) -> String? {
        guard let code = QRCode(text) else { return nil }
        let span = -QRCode.margin..<code.size + QRCode.margin
        return stride(from: span.lowerBound, to: span.upperBound, by: 2).map { y in
            let cells = span.map { x in
                code.isDark(x, y) ? (code.isDark(x, y + 1) ? "█" : "▀") : (code.isDark(x, y + 1) ? "▄" : " ")
            }
            return "\u{1B}[30;107m" + cells.joined() + "\u{1B}[0m"
        }.joined(separator: "\n")
    }
}
