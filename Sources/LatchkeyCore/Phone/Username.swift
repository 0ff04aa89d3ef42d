/// How an app tells which of its accounts a typed username means.
package enum Username {
    /// It ignores case and Unicode's canonical forms. The server folds more (NFKC), with a library that apps do not link,
    /// so two names that match here are always one user there.
    package static func matches(_ stored: String?, _ typed: String) -> Bool {
        stored?.lowercased() == typed.lowercased()
    }
}
