extension String {
    /// Text that an unauthenticated caller has had a hand in, cut to a size that the audit trail can afford at any rate.
    package var excerpt: String {
        let escaped = printable()
        let limit = 300
        guard escaped.utf8.count > limit else { return escaped }
        var byteCount = 0
        let kept = escaped.unicodeScalars.prefix {
            byteCount += UTF8.width($0)
            return byteCount <= limit
        }
        return String(kept) + "…"
    }
}
