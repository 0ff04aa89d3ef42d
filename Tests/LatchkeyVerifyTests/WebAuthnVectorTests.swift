import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyVerify
import TestSupport
import TestTraits
import Testing

@Suite(.needsVectors)
struct WebAuthnVectorTests {
    static let paths = Vectors.names(in: "webauthn/w3c") + Vectors.names(in: "webauthn/devices")

    @Test(arguments: paths)
    func givesTheExpectedResult(path: String) throws {
        let vector = try Vectors.json(path).requireObject("the vector")
        let expected = try vector.require("expect", .object)
        do {
            let result = try verify(vector)
            #expect(expected["ok"] == .bool(true))
            for (name, value) in result.members { #expect(expected[name] == value, "\(name)") }
        } catch let error as VerificationError where expected["alg"] == .integer(-48) {
            #expect(error.code == .unsupportedAlgorithm && error.reason.contains("ML-DSA-44"))
        } catch let error as VerificationError {
            #expect(error.code.rawValue == expected["reason"]?.string, "\(error)")
        }
    }

    private func verify(_ vector: JSON.Object) throws -> JSON.Object {
        var party = try RelyingParty(
            id: vector.require("rpId", .string), origins: [vector.require("origin", .string)],
            topOrigins: vector.optional("topOrigin", .string).map { [$0] } ?? [])
        party.acceptsUnnamedTopOrigin = true
        let (challenge, json) = try (vector.require("challenge", .bytes), vector.require("response", .object).json)
        if let key = try vector.optional("credentialPublicKey", .bytes) {
            let response = try AuthenticationResponse(json: json)
            var options = RequestOptions(rpID: nil, challenge: challenge)
            options.userVerification = .preferred
            options.allowCredentials = [CredentialDescriptor(id: response.credentialID)]
            let record = CredentialRecord(id: response.credentialID, userHandle: [], publicKey: key, signCount: 0)
            let result = try party.verify(response, for: options, credential: record)
            return JSON.Object(["signCount": Int64(result.signCount)])
        }
        var options = CreationOptions(
            rpID: nil, rpName: "", user: .init(id: [1], name: "", displayName: ""), challenge: challenge)
        options.userVerification = .preferred
        options.algorithms = COSEAlgorithm.allVerifiable
        var policy = AuthenticatorPolicy()
        if let roots = try vector.optional("roots", .list(of: .string)) {
            policy.roots = try TrustRoots(pem: roots.joined())
            policy.requiresAttestation = true
        }
        let result = try party.verify(RegistrationResponse(json: json), for: options, policy: policy, at: vector.time)
        return JSON.Object([
            "fmt": result.format, "alg": result.algorithm.rawValue, "aaguid": result.aaguid.uuidString.lowercased(),
            "signCount": Int64(result.credential.signCount),
        ])
    }
}
