import LatchkeyTesting
import LatchkeyVerify

/// The code of docs/reference/verifiers.md.
struct VerifierSnippets {
    let challenge, nextChallenge, hash, nextHash: [UInt8]

    func passkey(user: CreationOptions.User, body: JSON, nextBody: JSON) throws -> some Sendable {
        let party = RelyingParty(id: "example.com", origins: ["https://example.com"])

        let creation = CreationOptions(rpID: party.id, rpName: "Example", user: user, challenge: challenge)
        let credential = try party.verify(RegistrationResponse(json: body), for: creation).credential

        let request = RequestOptions(rpID: party.id, challenge: nextChallenge)
        let result = try party.verify(AuthenticationResponse(json: nextBody), for: request, credential: credential)
        return result
    }

    func oneModel(
        party: RelyingParty, creation: inout CreationOptions, response: RegistrationResponse, downloaded: String,
        previous: MetadataBLOB?, yubiKey5NFC: UUID
    ) throws -> some Sendable {
        var policy = AuthenticatorPolicy()
        policy.metadata = try MetadataBLOB(jwt: downloaded, replacing: previous).metadata
        policy.allowedModels = [yubiKey5NFC]
        creation.attestation = "direct"
        let registration = try party.verify(response, for: creation, policy: policy)
        return registration
    }

    func appAttest(attestation: [UInt8], keyID: [UInt8], assertion: [UInt8]) throws {
        let verifier = AppAttestVerifier(apps: [AppleApp(appID: "ABCDE12345.com.example.app")])
        var key = try verifier.verify(attestation: attestation, keyID: keyID, clientDataHash: hash).key
        key.counter = try verifier.verify(assertion: assertion, clientDataHash: nextHash, key: key).counter
    }

    func androidKey(digest: [UInt8], chain: [[UInt8]], list: AndroidStatusList, laterList: AndroidStatusList) throws {
        let app = AndroidApp(packageName: "com.example.app", certificateDigests: [digest])
        let key = try AndroidKeyVerifier(apps: [app]).verify(chain: chain, challenge: challenge, statusList: list)
        try laterList.check(serials: key.serials)
    }

    func playIntegrity(app: AndroidApp, aesKey: String, publicKey: String, keyFile: JSON, token: String) async throws
        -> some Sendable
    {
        let verifier = PlayIntegrityVerifier(
            app: app,
            keys: try PlayIntegrityKeys(decryptionKey: aesKey, verificationKey: publicKey),  // classic, offline
            service: try PlayIntegrityService(serviceAccount: keyFile, transport: SystemTransport()))  // standard
        let verdict = try await verifier.verify(token: token, clientDataHash: hash)
        return verdict
    }

    func withoutPhone(apps: [AppleApp]) throws -> (SimulatedIPhone, AppAttestVerifier) {
        let root = try TestAttestationRoot()
        let phone = SimulatedIPhone(appID: "ABCDE12345.com.example.app", root: root)
        let verifier = AppAttestVerifier(apps: apps, extraRoots: try TrustRoots(pem: root.pem))
        return (phone, verifier)
    }
}
