import LatchkeyCoding
import LatchkeyCore
import LatchkeySupport

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// How the pages look.
struct Brand: Sendable {
    struct Logo: Sendable {
        let mediaType: String
        let bytes: [UInt8]
    }

    private static let logoTypes = [
        "svg": "image/svg+xml", "png": "image/png", "jpg": "image/jpeg", "jpeg": "image/jpeg", "webp": "image/webp",
    ]

    let name: String
    let logo: Logo?
    /// Red, green and blue.
    let colour: [UInt8]

    init(reader: SettingsReader) throws {
        name = try reader.parsed("name") { try Label.checked($0, as: "the name") } ?? "Latchkey"
        logo = try reader.file("logo") { path in
            guard let type = Self.logoTypes[URL(fileURLWithPath: path).pathExtension.asciiLowercased] else {
                throw MalformedInput("it must be an .svg, .png, .jpg or .webp file")
            }
            return Logo(mediaType: type, bytes: try SystemFile.read(path, limit: 1 << 20))
        }
        colour =
            try reader.parsed("colour") { text in
                guard text.hasPrefix("#"), let bytes = try? [UInt8](hex: String(text.dropFirst())), bytes.count == 3
                else {
                    throw MalformedInput("it must be like #2f54c9")
                }
                return bytes
            } ?? [0x2F, 0x54, 0xC9]
    }

    /// The colour, with black or white for text on it, whichever has more contrast.
    var stylesheet: String {
        // Squaring is close enough to the sRGB curve to choose between the two.
        let luminance = zip(colour, [0.2126, 0.7152, 0.0722]).map { Double($0) * Double($0) / 65025 * $1 }.reduce(0, +)
        return ":root { --brand: #\(colour.hex); --on-brand: \(luminance > 0.205 ? "#000" : "#fff"); }\n"
    }
}
