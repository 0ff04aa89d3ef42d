import LatchkeyCoding
import LatchkeyCrypto

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// An attestation statement, with the checks that several formats share.
struct AttestationStatement {
    private static let aaguidExtension = DER.oid(1, 3, 6, 1, 4, 1, 45724, 1, 1, 4)

    let members: CBOR
    let object: AttestationObject

    func verify(as format: String, at time: Date) throws -> [TrustPath] {
        switch format.bytes {
        case "none".bytes:
            try require(members == [:], "a statement of the format none must be empty")
            return []
        case "packed".bytes: return [try verifyPacked()]
        case "tpm".bytes: return [try verifyTPM()]
        case "android-key".bytes: return [try verifyAndroidKey()]
        case "android-safetynet".bytes: return [try verifySafetyNet(at: time)]
        case "fido-u2f".bytes: return [try verifyU2F()]
        case "apple".bytes: return [try verifyApple()]
        case "compound".bytes: return try verifyCompound(at: time)
        default: throw VerificationError(.unsupportedFormat, "the attestation format \(format.quoted) is not known")
        }
    }

    func bytes(_ name: String) throws -> [UInt8] {
        try (members[.text(name)]?.bytes).required("the statement's \(name)")
    }

    func algorithm() throws -> COSEAlgorithm {
        COSEAlgorithm(rawValue: try (members["alg"]?.integer).required("the statement's alg"))
    }

    /// There is at least one certificate.
    func chain() throws -> [Certificate] {
        let items = try (members["x5c"]?.array).required("the statement's x5c")
        return try CertificatePath.read(items.map { try $0.bytes.required("a certificate of x5c") })
    }

    func require(_ condition: Bool, _ reason: @autoclosure () -> String) throws {
        try check(condition, .invalidAttestation, reason())
    }

    /// Checks `sig` with `alg` and the certificate's key.
    func checkSignature(of message: [UInt8], by certificate: Certificate, allowingRS1: Bool = false) throws {
        let algorithm = try algorithm()
        try check(
            allowingRS1 || algorithm != .insecureRS1, .unsupportedAlgorithm, "RS1 is accepted in TPM attestation only")
        let (scheme, signature) = try (algorithm.supportedScheme(), bytes("sig"))
        try require(
            certificate.publicKey?.isValidSignature(signature, of: message, scheme: scheme) == true,
            "the attestation certificate's key did not sign the statement")
    }

    func checkCertifiesCredential(_ certificate: Certificate) throws {
        try require(certificate.publicKey == object.key.key, "the certificate is for another key than the credential's")
    }

    /// What sections 8.2.1 and 8.3.1 both ask of an attestation certificate.
    func checkEndEntity(_ certificate: Certificate) throws {
        try require(certificate.version == 3, "the attestation certificate is not of version 3")
        try require(certificate.basicConstraints()?.isAuthority != true, "the attestation certificate is a CA's")
        guard let model = certificate[extension: Self.aaguidExtension] else { return }
        try require(!model.isCritical, "the certificate's AAGUID extension is marked critical")
        try check(
            DER(decoding: model.value).content(.octetString) == object.credential.aaguid, .aaguidMismatch,
            "the attestation certificate names another AAGUID than the authenticator data")
    }
}
