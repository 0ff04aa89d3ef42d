import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyTesting

@testable import LatchkeyVerify

extension FuzzTarget {
    static let certificate = Self("certificate") {
        try genuineCertificates.get().map(\.der)
    } published: {
        try Published.bytes(["chain", "attestationRootCertificates"], in: ["attestation", "uaf"])
    } check: { input in
        guard let certificate = try accepted({ try Certificate(der: input) }) else { return false }
        try OpenSSLReader.compare(certificate)
        try certificate.publicKey.map(checkForms)
        _ = try accepted { try certificate.basicConstraints() }
        _ = try accepted { try certificate.isIssued(toHost: Cast.host) }
        _ = try accepted { try certificate.appleNonce() }
        _ = try accepted { try certificate.keyIdentifier() }
        _ = (AppleDevice(certificate), UAFChannelBinding(serverCertificate: input))
        let roots = try Cast.shared.roots.certificates
        let verdict: Void? = try accepted(else: VerificationError.self) {
            try CertificatePath.verify([certificate], roots: roots, at: Cast.time)
        }
        try hold(
            verdict == nil || genuineCertificates.get().contains { $0.tbs == certificate.tbs },
            "only what the root signed is trusted")
        return true
    }

    /// The input is a key description, which is certified whatever it holds.
    static let androidKey = Self("android-key") {
        let traits = SimulatedAndroidPhone.Traits(packageName: "com.example", certificateDigest: Cast.challenge.sha256)
        return [try traits.keyDescription(challenge: Cast.challenge).children(atLeast: 2)[1].content]
    } published: {
        try Published.bytes(["chain"], in: ["attestation"]).compactMap {
            (try? Certificate(der: $0))?[extension: .androidKeyDescription]?.value
        }
    } check: { input in
        let cast = try Cast.shared
        let template = TestCertificate(
            "Key", extensions: [.sequence([.androidKeyDescription, DER(.octetString, input)])])
        let leaf = try cast.certificate(template, for: cast.key)
        guard try accepted({ try KeyDescription(of: Certificate(der: leaf)) }) != nil else { return false }
        let app = AndroidApp(packageName: "com.example", certificateDigests: [Cast.challenge.sha256])
        let verified = try accepted(else: VerificationError.self) {
            try AndroidKeyVerifier(apps: [app], extraRoots: cast.roots)
                .verify(chain: [leaf], challenge: Cast.challenge, statusList: AndroidStatusList(), at: Cast.time)
        }
        guard let key = verified?.keyDescription else { return false }
        let needed = [Cast.challenge, Cast.challenge.sha256, app.packageName.bytes]
        try hold(needed.allSatisfy(input.includes), "the challenge, the app and its signer are named")
        try hold(key.bootState == .verified && key.securityLevel != .software, "the device is sound")
        return true
    }

    /// The input is authenticator data, which is attested and signed whatever it holds.
    static let appAttest = Self("app-attest") {
        let key = try Cast.shared.key.publicKey
        let credential = AuthenticatorData.Credential(
            aaguid: "appattest\0\0\0\0\0\0\0".bytes, id: key.material.subjectPublicKey.sha256,
            publicKey: key.cose(algorithm: .es256))
        let build: CBOR = ["apple_validation_category_01": .bytes([4, 0, 0, 0]), "apple_bundle_version_01": "1.2"]
        let hash = appID.bytes.sha256
        return [
            AuthenticatorData(rpIDHash: hash, flags: [], signCount: 0, credential: credential, extensions: build),
            AuthenticatorData(rpIDHash: hash, flags: [], signCount: 6, extensions: build),
        ].map(\.encoded)
    } published: {
        try Published.bytes(["attestation", "assertion"], in: ["attestation"])
    } check: { input in
        let cast = try Cast.shared
        let verifier = AppAttestVerifier(apps: [AppleApp(appID: appID)], extraRoots: cast.roots)
        let stored = AppAttestKey(publicKey: cast.key.publicKey, counter: 5, appID: appID, environment: .production)
        func attests(_ object: [UInt8]) throws -> Bool {
            let keyID = stored.publicKey.material.subjectPublicKey.sha256
            return try accepted(else: VerificationError.self) {
                try verifier.verify(attestation: object, keyID: keyID, clientDataHash: Cast.challenge, at: Cast.time)
            } != nil
        }
        func asserts(_ object: [UInt8]) throws -> Bool {
            try accepted(else: VerificationError.self) {
                try verifier.verify(assertion: object, clientDataHash: Cast.challenge, key: stored)
            } != nil
        }
        try hold(!attests(input) && !asserts(input), "nothing passes that our keys did not sign")
        let nonce = (input + Cast.challenge).sha256
        let leaf = try cast.certificate(TestCertificate("Key", extensions: [Cast.appleNonce(nonce)]), for: cast.key)
        let statement: CBOR = ["x5c": .array([.bytes(leaf)])]
        let attestation: CBOR = ["fmt": "apple-appattest", "attStmt": statement, "authData": .bytes(input)]
        let assertion: CBOR = [
            "signature": .bytes(try cast.key.signature(of: nonce)), "authenticatorData": .bytes(input),
        ]
        let isAttested = try attests(attestation.encoded)
        guard try isAttested || asserts(assertion.encoded) else { return false }
        let counter = input.dropFirst(33).prefix(4).reduce(0) { $0 << 8 | Int($1) }
        try hold(input.starts(with: appID.bytes.sha256), "the data names the app")
        try hold(isAttested ? counter == 0 : counter > stored.counter, "the counter starts at zero, and grows")
        return true
    }

    /// The input is read as statements, as a status list, and as the payload of a signed BLOB.
    static let metadata = Self("metadata") {
        let statement = """
            {"aaid":"1234#ABCD","description":"A","authenticatorVersion":1,"upv":[{"major":1,"minor":1}],
            "authenticationAlgorithms":["secp256r1_ecdsa_sha256_der"],"publicKeyAlgAndEncoding":256,
            "attestationTypes":[15880],"userVerificationDetails":[[{"userVerification":4}]],"keyProtection":["tee"],
            "matcherProtection":1,"tcDisplay":1,"attestationRootCertificates":[]}
            """
        let entry = #"{"metadataStatement":\#(statement),"statusReports":[{"status":"REVOKED"}]}"#
        return [
            statement, entry, #"{"no":1,"nextUpdate":"2027-02-01","entries":[\#(entry)]}"#,
            #"{"entries":{"0aB":{"status":"REVOKED","reason":"KEY_COMPROMISE"}}}"#,
        ].map(\.bytes)
    } published: {
        try Published.values(["statement", "metadataStatement"], in: ["uaf"]).map(\.serialized)
    } check: { input in
        guard let json = try accepted({ try JSON.Object(parsing: input) }) else { return false }
        let model = try accepted { try UAFMetadata(json: json) }
        let list = try accepted { try AndroidStatusList(json: json.json) }
        for serial in list == nil ? [] : json["entries"]?.object?.members.map(\.name) ?? [] {
            let verdict: Void?? = try accepted(else: VerificationError.self) {
                try list?.check(serials: ["00" + serial])
            }
            try hold(verdict == nil, "a listed serial is refused, however it is spelt")
        }
        guard json["no"] != nil else { return model != nil || list != nil }
        let cast = try Cast.shared
        let signer = try cast.certificate(TestCertificate(Cast.host), for: cast.key)
        let jwt = try cast.jwt(
            header: JSON.Object(["alg": "ES256", "x5c": [signer.base64]]).json.serialized, claims: input)
        let blob = try accepted(else: VerificationError.self) {
            try MetadataBLOB(jwt: jwt, signer: .init(host: Cast.host, roots: cast.roots), at: Cast.time)
        }
        guard let blob else { return false }
        try hold(UAFMetadata.all(in: blob).count <= json["entries"]?.array?.count ?? 0, "each model is an entry")
        return true
    }

    private static let appID = "TEAM.com.example"

    private static let genuineCertificates = Result {
        let cast = try Cast.shared
        let name = TestCertificate.makeExtension(
            .subjectAlternativeName, .sequence([DER(.implicit(2), Cast.host.bytes)]))
        let leaf = TestCertificate(
            "Leaf", extensions: [name, Cast.appleNonce([1]), TestCertificate.authority(pathLength: 0)])
        return try [cast.root.der, cast.certificate(leaf, for: cast.key)].map(Certificate.init(der:))
    }
}
