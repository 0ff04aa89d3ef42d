extension String {
    /// Text that a stranger has had a hand in, cut to a size that the audit trail can afford at any rate.
    var excerpt: String {
        let (escaped, limit) = (printable(), 300)
        guard escaped.utf8.count > limit else { return escaped }
        var byteCount = 0
        let kept = escaped.unicodeScalars.prefix {
            byteCount += UTF8.width($0)
            return byteCount <= limit
        }
        return String(kept) + "…"
    }
}
