import LatchkeyCoding

extension String {
    private static let maximumCertificateTextLength = 1000

    /// Bounded, because comparing strings takes quadratic time over a run of combining marks.
    init(certificateText bytes: [UInt8]) throws {
        guard bytes.count <= Self.maximumCertificateTextLength else {
            throw MalformedInput("a text in a certificate is longer than \(Self.maximumCertificateTextLength) bytes")
        }
        self.init(decoding: bytes, as: UTF8.self)
    }
}
