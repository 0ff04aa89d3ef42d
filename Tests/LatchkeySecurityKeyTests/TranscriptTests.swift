import LatchkeyCoding
import LatchkeyCrypto
import LatchkeyTesting
import TestSupport
import TestTraits
import Testing

@testable import LatchkeySecurityKey

/// Holds our requests against those that python-fido2 sent to CanoKey's virtual card, byte for byte.
@Suite(.needsVectors) struct TranscriptTests {
    @Test(arguments: [1, 2]) func repeatsTheConversation(pinProtocol: Int) async throws {
        let file = "ctap/transcript-pin-protocol-\(pinProtocol).json"
        let transcript = VectorEntry(json: try Vectors.json(file))
        let exchanges = VectorEntry.all(file, under: "exchanges")
        // The one addition: after a reset we read the key's info again.
        let rest = Locked((exchanges + exchanges.prefix(1))[...])
        let scripted = ScriptedKey { request in
            let exchange = try present(rest.withLock { $0.popFirst() })
            expectEqual(request.hex, exchange.text("request"))
            return try exchange.bytes("response")
        }
        let random = Locked(
            try exchanges.flatMap { try Self.randomValues(in: $0.bytes("request"), hasIVs: pinProtocol == 2) }[...])
        var settings = SecurityKey.Settings.unhurried
        settings.pinProtocol = try transcript.pinProtocol("pinUvAuthProtocol")
        settings.agreementKey = { try PrivateKey(curve: .p256, scalar: transcript.bytes("platformPrivateKey")) }
        settings.random = { count in random.withLock { $0.popFirst() } ?? Random.bytes(count) }
        let first = try CBOR(
            decoding: Array(
                present(exchanges.first { $0.text("step") == "make credential 1" }).bytes("request").dropFirst()))

        let (tokens, secrets) = try await converse(with: scripted.key(settings), like: first)
        expectEqual(rest.withLock { $0.count }, 0)
        expectEqual(tokens, exchanges.compactMap { $0.json["pinUvAuthToken"]?.string })
        expectEqual(secrets, exchanges.compactMap { $0.json["hmacSecretOutput"]?.string })
    }

    private func converse(with key: SecurityKey, like first: CBOR) async throws -> (tokens: [String], secrets: [String])
    {
        var tokens: [String] = []
        func verify(_ permissions: SecurityKey.Permissions, _ rpID: String? = nil) async throws {
            try await key.verifyPIN("123456", for: permissions, rpID: rpID)
            tokens.append(try key.requireToken(for: permissions).bytes.hex)
        }
        let hash = try first.field(1, \.bytes)
        let algorithm = COSEAlgorithm(rawValue: try first.field(4) { $0.array?.first?["alg"]?.integer })

        try await key.setPIN("123456")
        let wrong = await expectFailure(.pinInvalid) {
            try await key.verifyPIN("000000", for: .makeCredential, rpID: rpID)
        }
        expectEqual(wrong?.attemptsLeft, 7)
        var made: [SecurityKey.NewCredential] = []
        for number: UInt8 in [1, 2] {
            try await verify(.makeCredential, rpID)
            var request = SecurityKey.CredentialRequest(clientDataHash: hash, rpID: rpID, user: user(number))
            (request.rpName, request.algorithms, request.protection) = ("Example", [algorithm], .verificationOrID)
            (request.isDiscoverable, request.wantsHMACSecret) = (true, true)
            made.append(try await key.makeCredential(request))
        }
        try await verify(.getAssertion, rpID)
        let assertions = try await key.getAssertions(
            assertionRequest { ($0.clientDataHash, $0.salts) = (hash, [[UInt8](repeating: 0x31, count: 32)]) })
        for (assertion, credential) in zip(assertions, made.reversed()) {
            let message = assertion.authenticatorData + hash
            expectEqual(
                try isSigned(assertion.signature, over: message, byCredentialIn: credential.authenticatorData), true)
        }
        try await verify(.manageCredentials)
        expectEqual(try await key.credentialCounts().remaining, 62)
        expectEqual(try await key.credentials().map(\.id), made.map(\.id))
        try await key.deleteCredential(id: made[0].id)
        try await verify(.writeLargeBlobs)
        let blobKey = [UInt8](repeating: 0x6B, count: 32)
        try await key.setLargeBlob("hello".bytes, key: blobKey)
        expectEqual(try await key.largeBlob(key: blobKey), "hello".bytes)
        try await key.changePIN(from: "123456", to: "654321")
        try await key.waitForTouch()
        try await key.reset()
        return (tokens, assertions.flatMap(\.secrets).map(\.hex))
    }

    /// The IVs and nonces of a request, in the order in which we draw them.
    private static func randomValues(in request: [UInt8], hasIVs: Bool) throws -> [[UInt8]] {
        guard request.count > 1 else { return [] }
        let body = try CBOR(decoding: Array(request.dropFirst()))
        if request[0] == CTAPCommand.largeBlobs.rawValue, let written = body[2]?.bytes {
            return try CBOR(decoding: written.dropLast(16)).array?.compactMap { $0[2]?.bytes } ?? []
        }
        let encrypted =
            request[0] == CTAPCommand.clientPIN.rawValue ? [body[6], body[5]] : [body[4]?["hmac-secret"]?[2]]
        return hasIVs ? encrypted.compactMap { $0?.bytes }.map { Array($0.prefix(16)) } : []
    }

    @Test func repeatsTheHIDFraming() async throws {
        let packets = VectorEntry.all("ctap/transcript-hid-framing.json", under: "packets")
        let rest = Locked(packets[...])
        let device = ScriptedHID { packet in
            try rest.withLock { rest in
                expectEqual(packet.hex, rest.popFirst()?.text("out"))
                let replies = rest.prefix { $0.json["in"] != nil }
                rest = rest.dropFirst(replies.count)
                return try replies.map { try $0.bytes("in") }
            }
        }
        let channel = try await HIDChannel(
            device, limits: .unhurried, nonce: Array(packets[0].bytes("out")[7..<15]))
        let reply = try await channel.send(ctap: [4], within: .seconds(600)) { _ in }
        expectEqual(
            reply.hex, VectorEntry.all("ctap/transcript-pin-protocol-2.json", under: "exchanges")[0].text("response"))
        expectEqual(rest.withLock { $0.count }, 0)
    }
}
