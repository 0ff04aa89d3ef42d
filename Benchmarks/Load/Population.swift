import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyTesting

/// The users that the driver writes into the database. They share one key, which the server never caches, and each
/// has a credential of their own.
enum Population {
    static let clientID = "bench"
    static let appID = "ABCDE12345.com.example.bench"

    static func key() throws -> PrivateKey { try PrivateKey(curve: .p256, scalar: "benchmark".bytes.sha256) }
    static func userID(_ number: Int64) -> String { "user \(number)".bytes.sha256.prefix(16).hex }
    static func credentialID(_ number: Int64) -> [UInt8] { "credential \(number)".bytes.sha256 }

    static func root(folder: String) async throws -> TestAttestationRoot {
        try await TestAttestationRoot.stored(in: FileStateStore(folder: folder + "/root"))
    }

    /// What the driver needs to set a server up, and an assertion for the peer's in-process check.
    static func describe(folder: String) async throws -> JSON.Object {
        JSON.Object([
            "public_key": try key().publicKey.cose(algorithm: .es256).encoded.hex,
            "root": try await root(folder: folder).pem,
            "assertion": try InProcess.assertion(), "challenge": InProcess.options.challenge.hex,
        ])
    }

    static func assertion(of number: Int64, for options: RequestOptions, origin: String, key: PrivateKey) throws
        -> AuthenticationResponse
    {
        let clientData = ClientData(type: ClientData.getType, challenge: options.challenge, origin: origin).encoded
        let data = AuthenticatorData(
            rpIDHash: (options.rpID ?? "").bytes.sha256, flags: [.userPresent, .userVerified], signCount: 0
        ).encoded
        return AuthenticationResponse(
            credentialID: credentialID(number), clientDataJSON: clientData, authenticatorData: data,
            signature: try key.signature(of: data + clientData.sha256), userHandle: userID(number).bytes)
    }
}
