import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// An attestation object (section 6.5), read and not yet verified.
struct AttestationObject {
    let format: String
    let statement: CBOR
    let data: AuthenticatorData
    let credential: AuthenticatorData.Credential
    let key: CredentialKey
    let clientDataHash: [UInt8]
    /// The authenticator data as it arrived, then the client data's hash: what most formats sign.
    let signedBytes: [UInt8]

    init(_ response: RegistrationResponse) throws {
        let object = try CBOR(decodingOpenEnded: response.attestationObject)
        format = try (object["fmt"]?.text).required("the attestation object's fmt")
        statement = try object["attStmt"].required("the attestation object's attStmt")
        let bytes = try (object["authData"]?.bytes).required("the attestation object's authData")
        var reader = ByteReader(bytes, subject: "the authenticator data")
        data = try AuthenticatorData(from: &reader)
        credential = try data.credential.required("the attested credential")
        // Bytes left over are most often the rest of a broken key, so the key is blamed first.
        key = try CredentialKey(cose: credential.publicKey)
        try reader.expectEnd()
        clientDataHash = response.clientDataJSON.sha256
        signedBytes = bytes + clientDataHash
    }

    var aaguid: UUID { credential.model }

    /// Verifies the statement by the rules of its format, and leaves trust undecided.
    func verifyStatement(at time: Date) throws -> [TrustPath] {
        do {
            return try AttestationStatement(members: statement, object: self).verify(as: format, at: time)
        } catch let error as VerificationError
            where [.aaguidMismatch, .unsupportedAlgorithm, .unsupportedFormat].contains(error.code)
        {
            throw error
        } catch {
            throw VerificationError(.invalidAttestation, "\(error)")
        }
    }
}

extension AuthenticatorData.Credential {
    /// The AAGUID as a UUID.
    package var model: UUID { UUID(aaguid: aaguid) }
}
