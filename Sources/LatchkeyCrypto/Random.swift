import LatchkeyCoding

package enum Random {
    package static func bytes(_ count: Int) -> [UInt8] {
        Backend.randomBytes(count)
    }

    /// Unguessable text for a URL or a header; 256 bits unless told.
    package static func token(byteCount: Int = 32) -> String {
        bytes(byteCount).base64URL
    }
}
