import LatchkeyCoding
import LatchkeyStore
import LatchkeySupport
import LatchkeyVerify

/// The server's DPoP nonces (RFC 9449 section 8), and the proofs that carry them.
struct DPoPNonces: Sendable {
    static let demand = "put the value of the DPoP-Nonce header in the proof's nonce"

    private let issuer: String
    private let nonces: ProofNonces

    init(issuer: String, keyedHash: KeyedHash) {
        self.issuer = issuer
        nonces = ProofNonces(tag: { keyedHash.hash("dpop nonce", $0) })
    }

    func current(at now: Int64) -> String { nonces.current(at: now) }

    func isFresh(_ sent: String?, at now: Int64) -> Bool { nonces.isFresh(sent ?? "", at: now) }

    /// The proof of a request to one of the authorization server's own endpoints.
    func proof(in request: Request) throws -> DPoPProof? {
        guard let proof = try proofWithoutNonce(in: request) else { return nil }
        guard isFresh(proof.nonce, at: request.now) else { throw Refusal(400, .useDPoPNonce, Self.demand) }
        return proof
    }

    /// Who must collect the result of a request that is polled for.
    func binding(of caller: Caller, in request: Request) throws -> SenderBinding {
        SenderBinding(clientID: caller.clientID, keyThumbprint: try proofWithoutNonce(in: request)?.keyThumbprint)
    }

    /// Asks for no nonce. That is enough where a proof only names the key that must prove itself later.
    func proofWithoutNonce(in request: Request) throws -> DPoPProof? {
        guard request.headers["DPoP"] != nil else { return nil }
        do {
            return try DPoPProof(
                headers: request.headers, method: request.method, url: issuer + request.path, accessToken: nil,
                at: request.now)
        } catch let error as MalformedInput {
            throw Refusal(400, .invalidDPoPProof, error.reason)
        }
    }
}

extension DPoPProof {
    var singleUse: SingleUse { SingleUse("dpop", keyThumbprint, id, expiresAt: expiresAt) }
}
