import LatchkeyCore

/// A file of users, read a line at a time.
protocol UserSource {
    /// Where the last row, or the last error, was.
    var line: Int { get }
    /// The columns that mean nothing here. Their values never leave this machine.
    var ignored: Set<String> { get }
    var remainingCount: Int { get }

    /// Throws `MalformedInput` for one bad line, and can be called again.
    mutating func next() throws -> ImportRow?
}
