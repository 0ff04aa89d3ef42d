import LatchkeyCoding

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// One mail to one recipient, as RFC 5322 and MIME write it. Whatever its texts hold, they add no header.
package struct MailMessage: Sendable {
    package enum Part: Sendable {
        /// `subtype` is `plain` or `html`.
        case text(String, subtype: String)
        /// The HTML beside it refers to it as `cid:` and its ID.
        case image([UInt8], mediaType: String, id: String)
        /// The same content, from the plainest form to the richest.
        case alternative([Part])
        /// HTML, and then its images.
        case related([Part])
    }

    /// The bytes that make 52 characters of base64. A line that has an encoded word may have 76 (RFC 2047, section 2).
    private static let encodedWordBytes = 39

    /// Unique, of letters and digits.
    package let id: String
    package let senderName: String
    package let sender: MailAddress
    package let recipient: MailAddress
    package let time: Int64
    package let subject: String
    package let body: Part

    package init(
        id: String, senderName: String, sender: MailAddress, recipient: MailAddress, time: Int64, subject: String,
        body: Part
    ) {
        self.id = id
        self.senderName = senderName
        self.sender = sender
        self.recipient = recipient
        self.time = time
        self.subject = subject
        self.body = body
    }

    /// It has short lines, and is ASCII but for the recipient's address (RFC 6532).
    package var serialized: [UInt8] {
        let name = Self.isPlain(senderName) ? "\"\(senderName)\"" : Self.encodedWords(senderName)
        let headers = [
            "Date: \(date)",
            "From: \(name)\r\n <\(sender.text)>",
            "To: \(recipient.text)",
            "Subject: \(Self.isPlain(subject) ? subject : Self.encodedWords(subject))",
            "Message-ID: <\(id)@\(sender.domain)>",
            // RFC 3834: no out-of-office reply should come back, least of all one that quotes a link.
            "Auto-Submitted: auto-generated",
            "MIME-Version: 1.0",
        ]
        return (headers + Self.lines(of: body) + [""]).joined(separator: "\r\n").bytes
    }

    /// The process never sets a locale, so the names are the English ones that the format demands.
    private var date: String {
        var seconds = time_t(time)
        var fields = tm()
        var buffer = [CChar](repeating: 0, count: 64)
        gmtime_r(&seconds, &fields)
        let length = strftime(&buffer, buffer.count, "%a, %d %b %Y %H:%M:%S +0000", &fields)
        return String(decoding: buffer.prefix(length).map(UInt8.init(bitPattern:)), as: UTF8.self)
    }

    private static func isPlain(_ text: String) -> Bool {
        text.utf8.count <= 200 && !text.contains("=?")
            && text.utf8.allSatisfy { (0x20...0x7E).contains($0) && !"\"\\".utf8.contains($0) }
    }

    /// RFC 2047. No word ends inside a character.
    private static func encodedWords(_ text: String) -> String {
        var words: [[UInt8]] = []
        var word: [UInt8] = []
        for scalar in text.unicodeScalars {
            if word.count + UTF8.width(scalar) > encodedWordBytes {
                words.append(word)
                word = []
            }
            word += String(scalar).utf8
        }
        return (words + [word]).map { "=?utf-8?b?\($0.base64)?=" }.joined(separator: "\r\n ")
    }

    private static func lines(of part: Part) -> [String] {
        switch part {
        case .text(let text, let subtype):
            let canonical = text.split(atByte: "\n", keepingEmpty: true).joined(separator: "\r\n")
            return ["Content-Type: text/\(subtype); charset=utf-8"] + lines(encoding: canonical.bytes)
        case .image(let bytes, let mediaType, let id):
            let headers = ["Content-Type: \(mediaType)", "Content-ID: <\(id)>", "Content-Disposition: inline"]
            return headers + lines(encoding: bytes)
        case .alternative(let parts):
            return lines(of: parts, type: "multipart/alternative", boundary: "=_alternative")
        case .related(let parts):
            return lines(of: parts, type: "multipart/related; type=\"text/html\"", boundary: "=_related")
        }
    }

    /// No line of base64 begins with a hyphen, so a fixed boundary is safe.
    private static func lines(of parts: [Part], type: String, boundary: String) -> [String] {
        let inner = parts.flatMap { ["--" + boundary] + lines(of: $0) }
        return ["Content-Type: \(type); boundary=\"\(boundary)\"", ""] + inner + ["--\(boundary)--"]
    }

    private static func lines(encoding bytes: [UInt8]) -> [String] {
        let bytesPerLine = 57
        let encoded = stride(from: 0, to: bytes.count, by: bytesPerLine).map {
            Array(bytes[$0...].prefix(bytesPerLine)).base64
        }
        return ["Content-Transfer-Encoding: base64", ""] + encoded
    }
}
