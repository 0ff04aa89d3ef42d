/// The server's DPoP nonces (RFC 9449 section 8).
struct DPoPNonces: Flow {
    let services: Services

    func current(at now: Int64) -> String { nonces.current(at: now) }

    func isFresh(_ proof: DPoPProof, at now: Int64) -> Bool {
        isFresh(proof.nonce ?? "", at: now)
    }

    func isFresh(_ sent: String, at now: Int64) -> Bool { nonces.isFresh(sent, at: now) }

    /// The proof of a request to one of the authorization server's own endpoints.
    func proof(in request: Request) throws -> DPoPProof? {
        let proof = try proofWithoutNonce(in: request)
        if let proof, !isFresh(proof, at: request.now) { throw Refusal(400, Self.demand.code, Self.demand.description) }
        return proof
    }

    /// Asks for no nonce. That is enough where a proof only names the key that must prove itself later.
    func proofWithoutNonce(in request: Request) throws -> DPoPProof? {
        do {
            return try DPoPProof(
                headers: request.headers, method: request.method, url: services.issuer + request.path, accessToken: nil,
                at: request.now)
        } catch let error as MalformedInput {
            throw Refusal(400, "invalid_dpop_proof", error.reason)
        }
    }

    static let demand = (
        code: "use_dpop_nonce", description: "put the value of the DPoP-Nonce header in the proof's nonce"
    )

    private var nonces: ProofNonces { ProofNonces(tag: { [services] in services.tagger.tag("dpop nonce", $0) }) }
}

extension Proof {
    init(_ proof: DPoPProof, ifReplayed: any Error) {
        self.init(
            singleUse: SingleUse("dpop", proof.keyThumbprint, proof.id, expiresAt: proof.expiresAt),
            ifReplayed: ifReplayed)
    }
}
