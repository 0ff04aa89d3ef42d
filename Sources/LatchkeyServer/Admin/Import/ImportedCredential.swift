/// A WebAuthn credential that another server registered. Nothing about its authenticator is proved.
struct ImportedCredential: Sendable {
    let id: String
    private let name: String
    private let publicKey: [UInt8]
    private let signCount: Int64
    private let isSynced: Bool
    /// The authenticator keeps the old server's handle, and answers with it.
    private let userHandle: [UInt8]

    init(_ object: JSON.Object, rpID: String) throws {
        try object.refuseMembers(otherThan: [
            "id", "public_key", "user_handle", "sign_count", "name", "synced", "rp_id",
        ])
        guard try object.optional("rp_id", .string)?.asciiLowercased.isSameBytes(as: rpID) ?? true else {
            throw MalformedInput(
                "the credential is for another RP ID than the server's, \(rpID), and could never sign in")
        }
        let rawID = try object.require("id", .bytes)
        guard (1...1023).contains(rawID.count) else {
            throw MalformedInput("the credential's ID must have 1 to 1023 bytes")
        }
        id = rawID.base64URL
        publicKey = try Self.coseKey(object.require("public_key", .bytes))
        userHandle = try object.require("user_handle", .bytes)
        guard (1...64).contains(userHandle.count) else {
            throw MalformedInput("the user handle must have 1 to 64 bytes")
        }
        signCount = try object.optional("sign_count", .integer) ?? 0
        guard UInt32(exactly: signCount) != nil else {
            throw MalformedInput("the sign count must be from 0 to \(UInt32.max)")
        }
        name = try object.optional("name", .string).map(Credential.checkedName) ?? "Passkey"
        // One that is not known to stay on its device is not shown as doing so.
        isSynced = try object.optional("synced", .bool) ?? true
    }

    func record(of user: User) -> Credential {
        var credential = Credential(
            id: id, userID: user.id, kind: .webauthn, name: name, publicKey: publicKey, createdAt: user.createdAt)
        (credential.signCount, credential.isSynced) = (signCount, isSynced)
        credential.details = JSON.Object(["attestation": "imported", "user_handle": userHandle.base64URL])
        return credential
    }

    /// Takes a COSE_Key, or a SubjectPublicKeyInfo whose curve leaves one algorithm.
    private static func coseKey(_ bytes: [UInt8]) throws -> [UInt8] {
        if bytes.first == 0x30 {
            let key = try PublicKey(spki: bytes)
            let candidates: [COSEAlgorithm] = [.es256, .es384, .es512, .eddsa, .ed448]
            guard let algorithm = candidates.first(where: { $0.suits(key) }) else {
                throw MalformedInput("the public key does not say which algorithm it signs with; give it as a COSE key")
            }
            return key.cose(algorithm: algorithm).encoded
        }
        guard let cose = try? CBOR(decoding: bytes), let algorithm = cose[3]?.integer.map(COSEAlgorithm.init) else {
            throw MalformedInput("the public key must be a COSE key with its algorithm, or a SubjectPublicKeyInfo")
        }
        guard algorithm != .insecureRS1, algorithm.suits(try PublicKey(cose: cose)) else {
            throw MalformedInput("the public key cannot be used with \(algorithm.name)")
        }
        return bytes
    }
}
