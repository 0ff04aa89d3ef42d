/// The server's DPoP nonces (RFC 9449 section 8). A nonce is a MAC of the minute, so any node can check any other's.
struct DPoPNonces: Flow {
    private static let acceptedMinutes: ClosedRange<Int64> = -5...1

    let services: Services

    func current(at now: Int64) -> String { nonce(minute: now / 60) }

    func isFresh(_ proof: DPoPProof, at now: Int64) -> Bool {
        isFresh(proof.nonce ?? "", at: now)
    }

    func isFresh(_ sent: String, at now: Int64) -> Bool {
        guard let minute = sent.split(atByte: ".").first.flatMap({ UInt32($0) }).map(Int64.init) else { return false }
        return Self.acceptedMinutes.contains(minute - now / 60)
            && sent.bytes.isSameSecret(as: nonce(minute: minute).bytes)
    }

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

    private func nonce(minute: Int64) -> String {
        "\(minute)." + services.tagger.tag("dpop nonce", String(minute)).prefix(16).base64URL
    }
}

extension Proof {
    init(_ proof: DPoPProof, ifReplayed: any Error) {
        self.init(
            singleUse: SingleUse("dpop", proof.keyThumbprint, proof.id, expiresAt: proof.expiresAt),
            ifReplayed: ifReplayed)
    }
}
