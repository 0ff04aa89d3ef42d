/// Something that may be accepted once: a challenge, a code, a proof.
package struct SingleUse: Sendable, Equatable {
    let id: [UInt8]
    /// When the thing would be refused anyway, and need no longer be remembered.
    let expiresAt: Int64

    /// `parts` name the thing, starting with its kind. They are hashed, so the record has one size and no secret.
    package init(_ parts: String..., expiresAt: Int64) {
        id = Array(parts.json.serialized.sha256.prefix(20))
        self.expiresAt = expiresAt
    }
}

extension Transaction {
    /// True for exactly one caller.
    package func spend(_ thing: SingleUse) throws -> Bool {
        try run("INSERT INTO spent (id, expires_at) VALUES (\(thing.id), \(thing.expiresAt)) ON CONFLICT DO NOTHING")
    }

    package func isSpent(_ thing: SingleUse) throws -> Bool {
        try exists("SELECT id FROM spent WHERE id = \(thing.id)")
    }
}
