import LatchkeyCoding
import LatchkeyCrypto
import LatchkeyIdentity
import LatchkeyStore
import LatchkeySupport

/// Finds out which client is calling (RFC 6749 section 2.3).
struct ClientAuthentication: Sendable {
    let issuer: String
    let clients: ClientRegistry
    let nonces: DPoPNonces
    let attestation: ClientAttestation
    let foreignKeys: ForeignKeys
    let failures: FailureLog
    let database: any Database
    let anonymousProofs = NodeRateLimit(.allProofs, perSecond: 200, burst: 2000)

    /// For the endpoints that lead to tokens: also takes the DPoP proof and the client attestation, and holds the
    /// client to its requirements. `knownID` names the client when some sealed state does.
    func callerSeekingTokens(_ request: Request, form: Form, knownID: String? = nil, needsProofNow: Bool = true)
        async throws -> Caller
    {
        var caller = try await caller(request, form: form, knownID: knownID)
        if let proof = try nonces.proof(in: request) {
            caller.keyThumbprint = proof.keyThumbprint
            let replayed = Refusal(400, .invalidDPoPProof, "the proof has been used before")
            caller.proofs.append(Proof(singleUse: proof.singleUse, ifReplayed: replayed))
        } else if caller.client.requiresDPoP, needsProofNow {
            throw Refusal(400, .invalidDPoPProof, "this client must send a DPoP proof")
        }
        return try await attestation.attest(caller, by: request)
    }

    func caller(_ request: Request, form: Form, knownID: String? = nil) async throws -> Caller {
        let basic = try Self.basicCredentials(request)
        let assertion = try ClientAssertion(form: form)
        guard [basic != nil, form["client_secret"] != nil, assertion != nil].count(where: { $0 }) <= 1 else {
            throw Refusal.invalidRequest("use only one way of client authentication")
        }
        let names = [basic?.id, form["client_id"], assertion?.claimedClientID, knownID].compactMap { $0 }
        guard let id = names.first ?? ClientAttestation.claimedClientID(in: request) else {
            throw Self.refusal("client_id is missing")
        }
        guard names.allSatisfy({ $0.isSameBytes(as: id) }) else {
            throw Self.refusal("the request names two different clients")
        }
        guard let client = clients[id] else { throw Self.refusal("there is no client with this client_id") }
        var caller = Caller(client: client, context: request.context)
        guard client.isConfidential else { return caller }
        do {
            if let assertion {
                caller.proofs = [
                    try await assertion.verify(for: client, request: request, issuer: issuer, keys: foreignKeys)
                ]
                return caller
            }
            let secrets = basic?.secrets ?? form.all("client_secret")
            guard secrets.contains(where: client.secrets.accepts) else {
                throw MalformedInput(secrets.isEmpty ? "this client must authenticate" : "the client secret is wrong")
            }
            return caller
        } catch let error as MalformedInput {
            await failures.record(
                .clientRefused, client: client.id, reason: error.reason.excerpt, context: request.context)
            throw Self.refusal(error.reason)
        }
    }

    /// Spends the proofs of a request that writes nothing else.
    ///
    /// Anyone can make a public client's DPoP proof, so those are recorded only up to a rate. Past it a replay gains
    /// nothing: what these requests hand out is bound to the proof's key.
    func spendProofsAlone(of caller: Caller) async throws {
        let isKnown = caller.isConfidential || caller.instance != nil
        guard !caller.proofs.isEmpty, isKnown || anonymousProofs.take(for: caller.context.limits) else { return }
        try await database.commit(as: caller) { _ in }
    }

    /// Each client that a request names, in any of the ways that `caller` takes. Nothing is verified.
    static func claimedClientIDs(in request: Request, form: Form) -> [String] {
        let basic = try? basicCredentials(request)
        let assertion = try? ClientAssertion(form: form)
        return [
            basic?.id, form["client_id"], assertion?.claimedClientID, ClientAttestation.claimedClientID(in: request),
        ]
        .compactMap { $0 }
    }

    static func refusal(_ description: String) -> Refusal {
        Refusal(401, .invalidClient, description, headers: ["WWW-Authenticate": "Basic realm=\"latchkey\""])
    }

    private static func basicCredentials(_ request: Request) throws -> (id: String, secrets: [String])? {
        let header = request.headers["Authorization"]?.split(atByte: " ", limit: 1) ?? []
        guard header.first?.asciiLowercased == "basic" else { return nil }
        guard header.count == 2, let text = (try? [UInt8](anyBase64: header[1])).flatMap({ String(strictUTF8: $0) }),
            case let parts = text.split(atByte: ":", limit: 1, keepingEmpty: true), parts.count == 2,
            let id = try? Form.unescape(parts[0].utf8)
        else { throw Self.refusal("the Basic credentials must be base64 of client_id:client_secret") }
        // RFC 6749 form-encodes the secret first. Many libraries do not.
        return (id, [try? Form.unescape(parts[1].utf8), parts[1]].compactMap { $0 })
    }
}
