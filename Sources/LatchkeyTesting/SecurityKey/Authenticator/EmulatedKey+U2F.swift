import LatchkeyCoding
import LatchkeyCrypto
import LatchkeySecurityKey

// FIDO U2F Raw Message Formats 1.2.
extension EmulatedKey {
    /// Throws when the key is not touched, which U2F reports as a status word.
    mutating func respond(toU2F command: APDU) throws -> APDU.Reply {
        series = nil
        guard command.classByte == 0 else { return APDU.Reply(status: APDU.Status.unknownClass) }
        // U2F cannot verify anyone (CTAP 2.1, section 7.2.4).
        switch settings.alwaysVerifies ? nil : command.instruction {
        case APDU.Instruction.u2fVersion: return APDU.Reply(data: "U2F_V2".bytes)
        case APDU.Instruction.u2fRegister: return try register(command.data)
        case APDU.Instruction.u2fAuthenticate: return try authenticate(command.data, control: command.p1)
        default: return APDU.Reply(status: APDU.Status.unknownInstruction)
        }
    }

    private mutating func register(_ data: [UInt8]) throws -> APDU.Reply {
        guard data.count == 64 else { return APDU.Reply(status: APDU.Status.wrongLength) }
        try requireTouch()
        let credential = Credential(rpIDHash: data.suffix(32), privateKey: try PrivateKey(generating: .p256))
        try store(credential)
        let point = credential.privateKey.publicKey.material.subjectPublicKey
        let signed: [[UInt8]] = [[0], credential.rpIDHash, Array(data.prefix(32)), credential.id, point]
        let parts: [[UInt8]] = try [
            [0x05], point, [UInt8(credential.id.count)], credential.id, Self.selfSignedCertificate(credential),
            credential.signature(of: Array(signed.joined())),
        ]
        return APDU.Reply(data: Array(parts.joined()))
    }

    private mutating func authenticate(_ data: [UInt8], control: UInt8) throws -> APDU.Reply {
        guard data.count > 64, data.count == 65 + Int(data[64]) else {
            return APDU.Reply(status: APDU.Status.wrongLength)
        }
        let (hash, rpIDHash, id) = (Array(data[..<32]), Array(data[32..<64]), Array(data[65...]))
        let usable = credentials.first { $0.id == id && $0.rpIDHash == rpIDHash && $0.algorithm == .es256 }
        guard let credential = usable, credential.protection < 3 else {
            return APDU.Reply(status: APDU.Status.wrongData)
        }
        guard control != U2FControl.checkOnly else { return APDU.Reply(status: APDU.Status.conditionsNotSatisfied) }
        if control != U2FControl.silent { try requireTouch() }
        let state: [UInt8] = [control == U2FControl.silent ? 0 : 1] + nextSignCount().bigEndianBytes
        return APDU.Reply(data: try state + credential.signature(of: rpIDHash + state + hash))
    }

    /// U2F has no self attestation, so the credential's own key gets a certificate that nobody trusts.
    private static func selfSignedCertificate(_ credential: Credential) throws -> [UInt8] {
        let commonName = DER.sequence([.oid(2, 5, 4, 3), DER(.utf8String, "Latchkey software key".bytes)])
        let name = DER.sequence([DER(.set, commonName.encoded)])
        let algorithm = DER.sequence([.oid(1, 2, 840, 10045, 4, 3, 2)])
        let validity = DER.sequence([
            DER(.universal(23), "200101000000Z".bytes), DER(.universal(24), "99991231235959Z".bytes),
        ])
        let body = DER.sequence([
            DER(.explicit(0), DER.integer(magnitude: [2]).encoded), .integer(magnitude: [1] + Random.bytes(8)),
            algorithm,
            name, validity, name, try DER(decoding: credential.privateKey.publicKey.spki),
        ])
        return DER.sequence([body, algorithm, .bits(try credential.signature(of: body.encoded))]).encoded
    }
}
