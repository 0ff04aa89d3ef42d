import CQREncode
import LatchkeyCoding

package struct QRCode: Sendable {
    /// The light border that scanners need, in modules.
    package static let margin = 4

    package let size: Int
    private let modules: [Bool]

    /// Nil when the text is too long for a QR code.
    package init?(_ text: String) {
        guard let code = QRcode_encodeString8bit(text, 0, QR_ECLEVEL_M) else { return nil }
        defer { QRcode_free(code) }
        size = Int(code.pointee.width)
        modules = UnsafeBufferPointer(start: code.pointee.data, count: size * size).map { $0 & 1 == 1 }
    }

    /// Everything outside the code is light.
    package func isDark(_ x: Int, _ y: Int) -> Bool {
        (0..<size).contains(x) && (0..<size).contains(y) && modules[y * size + x]
    }

    /// For a page's script: the side of the square with its margin, and the SVG path of the dark modules.
    var drawing: JSON.Object {
        var path = ""
        for y in 0..<size {
            for x in 0..<size where isDark(x, y) && !isDark(x - 1, y) {
                let width = (x..<size).prefix { isDark($0, y) }.count
                path += "M\(x + Self.margin) \(y + Self.margin)h\(width)v1h-\(width)z"
            }
        }
        return JSON.Object(["size": size + 2 * Self.margin, "path": path])
    }

    /// For the admin API: each row as digits, 1 for dark, without the margin.
    var rows: [String] { (0..<size).map { y in String((0..<size).map { isDark($0, y) ? "1" : "0" }) } }
}
