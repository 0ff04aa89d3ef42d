import LatchkeyTesting
import Testing

@testable import LatchkeyServer

extension CallerRow {
    private static let badNonce = "403 nonce_invalid"

    static var instances: [CallerRow] {
        [
            initialization("/instance-initialization", nonceMember: "nonce") { nonce, tag in
                InstanceClientData.initialization(nonce: nonce, tag: tag).sha256
            },
            initialization("/wallet-instances", nonceMember: "challenge") { nonce, _ in nonce.bytes.sha256 },
            binding("/key-binding", type: "key-binding+jwt", client: "bank") { app in
                let (body, key) = try await app.binding()
                return (try UnverifiedJWT(body.require("assertion", .string)).unverifiedClaims, key)
            },
            binding("/wallet-attestations", type: "wp-war+jwt", client: "wallet") { app in
                try await app.walletClaims(issuer: \.thumbprint)
            },
            binding("/wallet-instance-attestations", type: "wia-request+jwt", client: "wallet") { app in
                try await app.walletClaims { _ in app.tag }
            },
        ]
    }

    private static func initialization(
        _ path: String, nonceMember: String, challenge: @escaping (_ nonce: String, _ tag: String) -> [UInt8]
    ) -> CallerRow {
        CallerRow("POST " + path) { cast in
            let nonce = try await cast.server.get("/nonce").string("nonce")
            func evidence(of appID: String, under root: TestAttestationRoot) async throws -> JSON.Object {
                let phone = SimulatedIPhone(appID: appID, root: root, clock: cast.server.clock)
                let tag = try await phone.newHardwareKeyTag()
                let attestation = try await phone.attestHardwareKey(tag: tag, challenge: challenge(nonce, tag))
                return JSON.Object(["hardware_key_tag": tag, "key_attestation": attestation])
            }
            func request(_ evidence: JSON.Object, nonce: String) -> HTTPRequest {
                var body = evidence
                body[nonceMember] = nonce.json
                return .post(path, json: body)
            }
            let genuine = try await evidence(of: "TEAM.wallet", under: cast.root)
            var trial = try await Trial.holding(nonce, "204", otherwise: badNonce, in: cast, taking: [.nonce]) {
                request(genuine, nonce: $0)
            }
            trial.changesState = true
            for (name, seal) in try cast.forgeries(of: nonce) {
                trial.refuse(name, request(genuine, nonce: seal), badNonce)
            }
            let intruders: [(String, JSON.Object, String)] = try await [
                ("another app", evidence(of: "THEIRS.wallet", under: cast.root), "403 app_mismatch"),
                ("an emulator", evidence(of: "TEAM.wallet", under: TestAttestationRoot()), "403 untrusted_root"),
            ]
            for (name, evidence, outcome) in intruders { trial.refuse(name, request(evidence, nonce: nonce), outcome) }
            try trial.refuse(
                "a replay under a new nonce", request(genuine, nonce: cast.value(.nonce)), "403 challenge_mismatch")
            return trial
        }
    }

    private static func binding(
        _ path: String, type: String, client: String,
        claims: @escaping (AttestedApp) async throws -> (JSON.Object, PrivateKey)
    ) -> CallerRow {
        CallerRow("POST " + path) { cast in
            func request(_ made: (JSON.Object, PrivateKey), _ changes: TestPhone.Claims = [:]) throws -> HTTPRequest {
                let header = JSON.Object(["typ": type, "kid": made.1.publicKey.thumbprint])
                let jwt = UnsignedJWT(.es256, header: header, claims: made.0.merging(JSON.Object(changes)))
                return .post(path, json: JSON.Object(["assertion": try jwt.signed(by: made.1)]))
            }
            let app = try await cast.install(client)
            let own = try await claims(app)
            let nonce = try own.0.require("nonce", .string)
            var trial = try await Trial.holding(nonce, "200", otherwise: badNonce, in: cast, taking: [.nonce]) {
                try request(own, ["nonce": $0])
            }
            for (name, seal) in try cast.forgeries(of: nonce) {
                try trial.refuse(name, request(own, ["nonce": seal]), badNonce)
            }
            let signature = try await claims(cast.install(client)).0["hardware_signature"]
            try trial.refuse("another phone", request(own, ["hardware_signature": signature]), "403 hardware_signature")
            try trial.refuse("another audience", request(own, ["aud": TestServer.api]), "403 assertion_audience")
            try await trial.refuse("a revoked instance", request(claims(cast.lost.app)), "403 instance_revoked")
            if client == "wallet" {
                try await trial.refuse("another client", request(claims(cast.install("bank"))), "403 app_mismatch")
            }
            return trial
        }
    }
}

extension AttestedApp {
    fileprivate func walletClaims(issuer: (PublicKey) -> String) async throws -> (JSON.Object, PrivateKey) {
        let (key, nonce) = try await (PrivateKey(generating: .p256), server.get("/nonce").string("nonce"))
        let clientData = JSON.Object(["challenge": nonce, "jwk_thumbprint": key.publicKey.thumbprint])
        let proof = try await phone.sign(clientData.json.serialized, withHardwareKey: tag)
        let claims = JSON.Object([
            "iss": issuer(key.publicKey), "aud": server.issuer, "iat": server.now, "exp": server.now + 60,
            "nonce": nonce, "hardware_key_tag": tag, "hardware_signature": proof.signature.base64URL,
            "cnf": JSON.Object(["jwk": key.publicKey.jwk]),
        ])
        return (claims, key)
    }
}
