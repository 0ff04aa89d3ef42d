/// Finds out which client is calling (RFC 6749 section 2.3).
struct ClientAuthentication: Flow {
    let services: Services

    /// For the endpoints that lead to tokens: also takes the DPoP proof and the client attestation, and holds the
    /// client to its requirements. `knownID` names the client when some sealed state does.
    func callerSeekingTokens(_ request: Request, form: Form, knownID: String? = nil, needsProofNow: Bool = true)
        async throws -> Caller
    {
        var caller = try await caller(request, form: form, knownID: knownID)
        if let proof = try DPoPNonces(services).proof(in: request) {
            caller.keyThumbprint = proof.keyThumbprint
            caller.proofs.append(
                Proof(proof, ifReplayed: Refusal(400, "invalid_dpop_proof", "the proof has been used before")))
        } else if caller.client.requiresDPoP, needsProofNow {
            throw Refusal(400, "invalid_dpop_proof", "this client must send a DPoP proof")
        }
        return try await ClientAttestation(services).attest(caller, by: request)
    }

    func caller(_ request: Request, form: Form, knownID: String? = nil) async throws -> Caller {
        let basic = try basicCredentials(request)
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
        guard let client = settings.client(id: id) else { throw Self.refusal("there is no client with this client_id") }
        guard client.isConfidential else { return Caller(client: client) }
        do {
            if let assertion {
                return Caller(
                    client: client,
                    proofs: [try await assertion.verify(for: client, request: request, services: services)])
            }
            let secrets = basic?.secrets ?? form.all("client_secret")
            guard let expected = client.secretHash,
                secrets.contains(where: { $0.bytes.sha256.isSameSecret(as: expected) })
            else {
                throw MalformedInput(secrets.isEmpty ? "this client must authenticate" : "the client secret is wrong")
            }
            return Caller(client: client)
        } catch let error as MalformedInput {
            await services.recordFailure(
                request.audit(.clientRefused, client: client.id, ["reason": error.reason.excerpt]))
            throw Self.refusal(error.reason)
        }
    }

    static func refusal(_ description: String) -> Refusal {
        Refusal(401, "invalid_client", description, headers: ["WWW-Authenticate": "Basic realm=\"latchkey\""])
    }

    private func basicCredentials(_ request: Request) throws -> (id: String, secrets: [String])? {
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
