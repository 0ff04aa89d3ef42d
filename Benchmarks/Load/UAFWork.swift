import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// A user signs in with a UAF key, which they register first.
struct UAFWork: Work {
    private let signIn: NativeSignIn
    private let userID: String
    private let key: PrivateKey
    private let keyID = Random.bytes(32)
    private var counter: UInt32 = 0

    init(job: JSON.Object, index: Int) async throws {
        let passkey = try await PasskeyWork(job: job, index: index)
        (signIn, userID, key) = (passkey.signIn, Population.userID(Int64(index)), try PrivateKey(generating: .p256))
        let token = try await passkey.signIn(as: Int64(index), scope: "openid offline_access account").require(
            "access_token", .string)
        let context = JSON.Object(["client_id": Population.clientID]).jsonText
        let offer = try await call("/uaf/request", JSON.Object(["op": "Reg", "context": context]), token: token)
        let response = try respond(to: offer.require("uafRequest", .string), isRegistration: true)
        _ = try await call("/uaf/response", JSON.Object(["uafResponse": response, "context": context]), token: token)
    }

    mutating func perform() async throws {
        counter += 1
        try await signIn.run(method: "uaf", userID: userID) { [self] in
            try respond(to: $0.require("uaf_request", .string), isRegistration: false)
        }
    }

    private func call(_ path: String, _ body: JSON.Object, token: String) async throws -> JSON.Object {
        var request = HTTPRequest.post(signIn.issuer + path, json: body)
        request.headers = [
            "Content-Type": "application/fido+uaf; charset=utf-8", "Accept": "application/fido+uaf",
            "Authorization": "Bearer " + token,
        ]
        let reply = try await signIn.connection.send(request)
        try check(reply["statusCode"]?.integer == 1200, reply.jsonText)
        return reply
    }

    private func respond(to message: String, isRegistration: Bool) throws -> String {
        let request = try (JSON(parsing: message.utf8).array?.first ?? .null).requireObject("the request")
        let header = try request.require("header", .object)
        let parameters = JSON.Object([
            "appID": header["appID"], "challenge": request["challenge"], "facetID": "ios:bundle-id:com.example.bench",
            "channelBinding": JSON.Object(),
        ]).json.serialized.base64URL
        let assertion = try assertion(hash: parameters.bytes.sha256, isRegistration: isRegistration)
        return [
            JSON.Object([
                "header": header, "fcParams": parameters,
                "assertions": [UAFAssertionEnvelope(assertion: assertion.encoded).json],
            ])
        ].jsonText
    }

    private func assertion(hash: [UInt8], isRegistration: Bool) throws -> TLV {
        let info: [UInt8] = [1, 0, UAFAssertion.userVerifiedMode] + UAFAlgorithm.p256DER.littleEndianBytes
        let aaid = BuiltInUAFModel.allCases[0].traits(isHardwareBacked: false).aaid
        let shared = try [
            TLV(UAFTag.aaid, aaid.description.bytes), TLV(UAFTag.finalChallengeHash, hash), TLV(UAFTag.keyID, keyID),
        ]
        let own =
            isRegistration
            ? try [
                TLV(UAFTag.assertionInfo, info + UAFAlgorithm.rawPointEncoding.littleEndianBytes),
                TLV(UAFTag.counters, UInt64(0).littleEndianBytes),
                TLV(UAFTag.publicKey, key.publicKey.material.subjectPublicKey),
            ]
            : try [
                TLV(UAFTag.assertionInfo, info), TLV(UAFTag.counters, counter.littleEndianBytes),
                TLV(UAFTag.nonce, Random.bytes(32)),
                TLV(UAFTag.transactionHash, []),
            ]
        let data = try TLV(isRegistration ? UAFTag.keyRegistrationData : UAFTag.signedData, children: shared + own)
        let signature = try TLV(UAFTag.signature, key.signature(of: data.encoded))
        return isRegistration
            ? try TLV(
                UAFTag.registration, children: [data, TLV(UAFTraits.surrogateAttestation, children: [signature])])
            : try TLV(UAFTag.authentication, children: [data, signature])
    }
}
