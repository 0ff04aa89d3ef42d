extension SignInMethod {
    /// A UAF key that was enrolled on this device, for the operator's own apps.
    ///
    /// With several accounts on the device, `loginHint` picks one, or else the user is asked. `UAFError` with
    /// `noSuitableAuthenticator` or `keyDisappearedPermanently` means that the user has to enrol.
    public static func deviceKey(_ key: DeviceKey) -> SignInMethod {
        SignInMethod { attempt in
            guard attempt.metadata.endpoints[.challenge] != nil else {
                throw LatchkeyError(.browserRequired, "the provider offers no native sign-in")
            }
            let (agent, request) = try (UAFAgent(key, of: attempt.client), CodeRequest(attempt))
            var form = request.parameters
            form["method"] = "uaf"
            let demand = try await attempt.provider.post(form, to: .challenge, key: attempt.key)
            guard let session = demand.members?["auth_session"]?.string,
                let asked = demand.members?["uaf_request"]?.string
            else {
                guard demand.members?["error"]?.string != "redirect_to_web" else {
                    throw LatchkeyError(.browserRequired, "the server wants this sign-in to go on in a browser")
                }
                try demand.check("the UAF request")
                throw LatchkeyError(.malformed, "the server sent no UAF request")
            }
            let response = try await agent.respond(
                to: asked, in: demand, account: agent.account(for: form["login_hint"]))
            let reply = try await attempt.provider.post(
                ["auth_session": session, "uaf_response": response.uafProtocolMessage], to: .challenge, key: attempt.key
            )
            try await agent.settle(response, by: reply)
            let code = try reply.read("the challenge reply") { try $0.require("authorization_code", .string) }
            return try await request.redeem(code, redirect: nil)
        }
    }
}

extension UAFAgent {
    /// The server takes a username in any letter case, and a key knows only the spelling that it was made with.
    fileprivate func account(for hint: String?) async throws -> String? {
        guard let hint = hint?.trimmed else { return nil }
        return try await registrations().compactMap(\.username).first { $0.lowercased() == hint.lowercased() } ?? hint
    }
}
