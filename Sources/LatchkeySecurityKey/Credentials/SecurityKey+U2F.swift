import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// P1 of a U2F request.
package enum U2FControl {
    package static let requireTouch: UInt8 = 0x03
    package static let checkOnly: UInt8 = 0x07
    package static let silent: UInt8 = 0x08
}

// CTAP2 requests put to a U2F key, and its answers in CTAP2's form (CTAP 2.1, section 10).
extension SecurityKey {
    /// `request.excluded` holds only what the key was found to have.
    func registerInU2F(_ request: CredentialRequest) async throws -> CBOR {
        guard request.algorithms.contains(.es256) else { throw CTAPStatus.unsupportedAlgorithm.error }
        guard request.excluded.isEmpty else {
            // As a CTAP2 key would, tell only someone who touches it.
            try await waitForTouchInU2F()
            throw CTAPStatus.credentialExcluded.error
        }
        let rpIDHash = request.rpID.bytes.sha256
        var reader = try await ByteReader(register(request.clientDataHash + rpIDHash), subject: "the registration")
        guard try reader.byte() == 0x05 else { throw MalformedInput("the registration starts with the wrong byte") }
        let key = try PublicKey(.elliptic(.p256, point: reader.bytes(65)))
        let id = try reader.bytes(reader.byte())
        let certificate = try DER(from: &reader).encoded
        let signature = try DER(from: &reader).encoded
        let credential = AuthenticatorData.Credential(
            aaguid: withUnsafeBytes(of: info.aaguid.uuid) { Array($0) }, id: id, publicKey: key.cose(algorithm: .es256))
        let data = AuthenticatorData(rpIDHash: rpIDHash, flags: .userPresent, signCount: 0, credential: credential)
        return [
            1: "fido-u2f", 2: .bytes(data.encoded),
            3: ["sig": .bytes(signature), "x5c": .array([.bytes(certificate)])],
        ]
    }

    func authenticateInU2F(_ request: AssertionRequest) async throws -> CBOR {
        guard let id = request.allowed.first else { throw SecurityKeyError.lacks("discoverable credentials") }
        let control = request.requiresTouch ? U2FControl.requireTouch : U2FControl.silent
        let command = Self.authenticate(control, hash: request.clientDataHash, rpID: request.rpID, id: id)
        var reader = try await ByteReader(untilTouched(command), subject: "the assertion")
        // The byte of flags and the counter are signed, so they go on as they came.
        return [2: .bytes(try request.rpID.bytes.sha256 + reader.bytes(5)), 3: .bytes(try DER(from: &reader).encoded)]
    }

    func searchInU2F(_ ids: [[UInt8]], rpID: String) async throws -> [UInt8]? {
        for id in ids {
            let check = Self.authenticate(
                U2FControl.checkOnly, hash: [UInt8](repeating: 0, count: 32), rpID: rpID, id: id)
            let reply = try await overChannel { try await channel.send(u2f: check) }
            if reply.status == APDU.Status.conditionsNotSatisfied { return id }
            // Keys refuse another's handle with either of these.
            guard [APDU.Status.wrongData, APDU.Status.wrongLength].contains(reply.status) else { throw reply.refusal }
        }
        return nil
    }

    /// A U2F key stores nothing, so a registration that is thrown away only asks for a touch.
    func waitForTouchInU2F() async throws {
        _ = try await register([UInt8](repeating: 0, count: 64))
    }

    private func register(_ parameters: [UInt8]) async throws -> [UInt8] {
        try await untilTouched(APDU(APDU.Instruction.u2fRegister, p1: U2FControl.requireTouch, data: parameters))
    }

    private static func authenticate(_ control: UInt8, hash: [UInt8], rpID: String, id: [UInt8]) -> APDU {
        let parts = [hash, rpID.bytes.sha256, [UInt8(clamping: id.count)], id]
        return APDU(APDU.Instruction.u2fAuthenticate, p1: control, data: Array(parts.joined()))
    }

    private func untilTouched(_ command: APDU) async throws -> [UInt8] {
        let deadline = ContinuousClock.now + settings.limits.person
        repeat {
            let reply = try await overChannel { try await channel.send(u2f: command) }
            if reply.status == APDU.Status.success { return reply.data }
            guard reply.status == APDU.Status.conditionsNotSatisfied else { throw reply.refusal }
            await report(needsTouch: true)
            try await Task.sleep(for: settings.limits.pause)
        } while ContinuousClock.now < deadline
        throw CTAPStatus.userActionTimeout.error
    }
}
