/// One client's conversation with one OpenID provider.
struct Provider: Sendable {
    let issuer: URI
    let clientID: String
    let time: ProviderTime
    let discovery: Discovery
    let sender: DPoPSender

    init(issuer: URI, clientID: String, transport: any HTTPTransport, clock: any WallClock) {
        self.issuer = issuer
        self.clientID = clientID
        time = ProviderTime(clock: clock)
        discovery = Discovery(issuer: issuer, transport: transport, time: time)
        sender = DPoPSender(transport: transport, time: time)
    }

    /// One of a Latchkey server's own routes, which discovery does not list.
    func url(_ path: String) -> String { issuer.text.withoutFinalSlash + path }

    /// Every request in which the client speaks for itself goes through here. It is a public client, with no secret.
    func post(_ form: Form, to endpoint: ProviderMetadata.Endpoint, key: (any SigningKey)?) async throws -> HTTPResponse
    {
        var form = form
        form["client_id"] = clientID
        var request = HTTPRequest.post(try await discovery.require(endpoint), form: form)
        request.headers["Accept"] = "application/json"
        let offset = time.offset
        let response = try await sender.send(request, key: key)
        time.learn(from: response)
        // The device's clock was changed since the last reply, so the proof carried the wrong time.
        guard abs(time.offset - offset) > 5, response.members?["error"]?.string == "invalid_dpop_proof" else {
            return response
        }
        return try await sender.send(request, key: key)
    }

    func tokens(for grant: Form, resources: [String], key: (any SigningKey)?) async throws -> TokenReply {
        var form = grant
        for resource in resources { form.append("resource", resource) }
        let reply = try await post(form, to: .token, key: key).read("the token reply", TokenReply.init)
        guard key != nil || reply.tokenType == "bearer" else {
            throw LatchkeyError(.malformed, "the provider issued a DPoP token, though it was shown no key")
        }
        return reply
    }
}
