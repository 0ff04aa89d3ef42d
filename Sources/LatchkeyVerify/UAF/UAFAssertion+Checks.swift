import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

// The checks that need no server, which `latchkey verify uaf` runs too.

extension UAFAssertion {
    package func knownAlgorithm() throws -> UAFAlgorithm {
        guard let known = UAFAlgorithm(algorithm) else {
            throw VerificationError(.uafAlgorithm, "the signature algorithm \(algorithm) is not supported")
        }
        return known
    }

    package func checkHash(of finalChallenge: FinalChallenge) throws {
        try check(
            finalChallengeHash == finalChallenge.hash, .uafFinalChallengeHash,
            "the authenticator signed other fcParams than those of the response")
    }

    package func checkSignature(by key: PublicKey) throws {
        try check(
            knownAlgorithm().isValidSignature(signature, of: signedBytes, by: key), .badSignature,
            "the assertion's signature is not valid")
    }

    package func registeredKey() throws -> PublicKey {
        let (algorithm, newKey) = try (knownAlgorithm(), newKey.required("the new key"))
        return try VerificationError.catching(as: .uafUnacceptableKey) {
            try algorithm.publicKey(newKey.bytes, encoding: newKey.encoding)
        }
    }

    /// The key that a registration claims to be signed by: its certificate's, or the new key itself.
    package func attestationKey() throws -> PublicKey {
        switch newKey?.attestationType {
        case UAFTraits.surrogateAttestation:
            return try registeredKey()
        case UAFTraits.fullAttestation:
            return try asAttestationFailure {
                try CertificatePath.read(newKey?.certificates ?? [])[0].publicKey.required("the certificate's key")
            }
        default:
            throw VerificationError(.uafAttestation, "only basic full and basic surrogate attestation are supported")
        }
    }
}

extension UAFMetadata {
    package func checkModel(of assertion: UAFAssertion) throws {
        try check(!isRevoked, .uafRevoked, "the model \(traits.aaid) is revoked")
        try check(
            traits.algorithms.contains(assertion.algorithm), .uafAlgorithm,
            "the metadata of \(traits.aaid) does not list the algorithm \(assertion.algorithm)")
    }

    /// Everything about an attestation but its signature.
    package func checkOrigin(of newKey: UAFAssertion.NewKey, at time: Date) throws {
        try check(
            keyEncodings.contains(newKey.encoding), .uafUnacceptableKey,
            "the metadata of \(traits.aaid) does not list the key encoding \(newKey.encoding)")
        try check(
            traits.attestationTypes.contains(newKey.attestationType), .uafAttestation,
            "the metadata of \(traits.aaid) does not list the attestation type \(newKey.attestationType)")
        guard newKey.attestationType == UAFTraits.fullAttestation else {
            // Otherwise anyone could claim a model that is able to prove itself.
            return try check(roots.isEmpty, .uafAttestation, "a model that has roots must use full attestation")
        }
        let chain = try asAttestationFailure { try CertificatePath.read(newKey.certificates) }
        // Authenticators in use have certificates signed with SHA-1, and a stranger cannot have new ones issued.
        try asAttestationFailure { try CertificatePath.verify(chain, roots: roots, at: time, allowingSHA1: true) }
        try checkBatch(chain)
    }

    func checkBatch(_ chain: [Certificate]) throws {
        try check(
            reports.allSatisfy { $0.compromise(of: chain) == nil }, .uafRevoked,
            "the attestation key of this batch of \(traits.aaid) is compromised")
    }
}

/// UAF has one status for whatever is wrong with an attestation.
func asAttestationFailure<Value>(_ body: () throws -> Value) throws -> Value {
    do {
        return try body()
    } catch {
        throw VerificationError(.uafAttestation, "the attestation is not acceptable: \(error)")
    }
}
