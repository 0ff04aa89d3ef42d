import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyTesting

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// A simulated iPhone, initialized once, has a key bound again and again.
struct KeyBindingWork: Work {
    private let server: NativeSignIn
    private let phone: SimulatedIPhone
    private let tag: String

    init(job: JSON.Object, index: Int) async throws {
        server = try await NativeSignIn(job: job)
        phone = SimulatedIPhone(
            appID: Population.appID, root: try await Population.root(folder: job.require("folder", .string)))
        tag = try await phone.newHardwareKeyTag()
        let nonce = try await nonce()
        let attestation = try await phone.attestHardwareKey(
            tag: tag, challenge: InstanceClientData.initialization(nonce: nonce, tag: tag).sha256)
        let body = JSON.Object(["nonce": nonce, "hardware_key_tag": tag, "key_attestation": attestation])
        try await server.connection.send(.post(server.issuer + "/instance-initialization", json: body), expecting: 204)
        _ = try await bind(renewing: false)
    }

    func perform() async throws {
        _ = try await bind(renewing: true)
    }

    func bind(renewing: Bool) async throws -> (key: any SigningKey, attestation: String) {
        let (nonce, now) = (try await nonce(), Date().unixSeconds)
        let evidence = try await phone.bindKey(named: "bound", renewing: renewing, hardwareKeyTag: tag, nonce: nonce)
        let key = evidence.key.publicKey
        let assertion = try await evidence.key.jwt(
            header: JSON.Object(["typ": "key-binding+jwt", "kid": key.thumbprint]),
            claims: JSON.Object([
                "iss": server.issuer + "/instance/" + key.thumbprint, "aud": server.issuer, "iat": now,
                "exp": now + 120, "nonce": nonce,
                "hardware_key_tag": tag, "hardware_signature": evidence.hardwareSignature.base64URL,
                "key_attestation": evidence.keyAttestation,
                "cnf": JSON.Object(["jwk": key.jwk]),
            ]))
        let reply = try await server.connection.send(
            .post(server.issuer + "/key-binding", json: JSON.Object(["assertion": assertion])))
        let attestation = try reply.require("client_attestation", .string)
        try check(
            server.claims(of: attestation)["cnf"]?["jwk"]?["x"] == key.jwk["x"], "the attestation is for another key")
        return (evidence.key, attestation)
    }

    private func nonce() async throws -> String {
        try await server.connection.send(HTTPRequest(url: server.issuer + "/nonce")).require("nonce", .string)
    }
}

/// A passkey sign-in in which each request has a client attestation, its proof of possession, and a DPoP proof.
struct AttestedWork: Work {
    private var passkey: PasskeyWork
    private let number: Int64

    init(job: JSON.Object, index: Int) async throws {
        let (key, attestation) = try await KeyBindingWork(job: job, index: index).bind(renewing: true)
        passkey = try await PasskeyWork(job: job, index: index)
        number = Int64(index)
        let (connection, issuer) = (passkey.signIn.connection, passkey.signIn.issuer)
        try await connection.send(HTTPRequest(url: issuer + "/healthz", headers: ["DPoP": "for a nonce"]))
        passkey.signIn.decorate = { url in
            let fresh = JSON.Object(["jti": Random.token(byteCount: 16), "iat": Date().unixSeconds])
            let proof = try await key.jwt(
                header: JSON.Object(["typ": "dpop+jwt", "jwk": key.publicKey.jwk]),
                claims: fresh.merging(
                    JSON.Object(["htm": "POST", "htu": url, "nonce": connection.header("DPoP-Nonce")])))
            let possession = try await key.jwt(
                header: JSON.Object(["typ": "oauth-client-attestation-pop+jwt"]),
                claims: fresh.merging(JSON.Object(["aud": issuer])))
            return ["DPoP": proof, "OAuth-Client-Attestation": attestation, "OAuth-Client-Attestation-PoP": possession]
        }
    }

    func perform() async throws {
        try check(await passkey.signIn(as: number)["token_type"]?.string == "DPoP", "the token is not bound")
    }
}
