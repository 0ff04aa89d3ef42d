/// Turns the settings into the verifier that holds for one client.
struct UAFParties: Flow {
    let services: Services

    /// What the AppID publishes. An app on it can ask a shared UAF client for any of the service's keys, so another
    /// party's app gets there only by being named in `uaf.facets`.
    var trustedFacetList: JSON {
        let listed = settings.clients.flatMap { $0.isFirstParty ? $0.uafFacets : $0.uaf.extraFacets }
        var seen = Set<UAFFacet>()
        let facets = ([UAFFacet(services.issuer)] + listed).filter { seen.insert($0).inserted }
        return UAFRelyingParty(appID: settings.site.uafAppID, facets: facets, metadata: []).trustedFacetList
    }

    /// Pass the request when a response is to be verified, for the certificate that this node showed.
    func party(for client: Client, request: Request? = nil) -> UAFRelyingParty {
        var party = services.uaf.party(forClient: client.id, trusting: services.trustData) { models in
            var party = UAFRelyingParty(
                appID: settings.site.uafAppID, facets: [UAFFacet(services.issuer)] + client.uafFacets,
                metadata: (settings.uaf.trustsBuiltInAuthenticators ? UAFMetadata.builtIn : []) + models)
            party.policy = client.uaf.policy ?? party.policy
            party.versions = settings.uaf.versions
            return party
        }
        party.serverCertificates = request.map { $0.serverCertificates + services.uaf.proxyCertificates } ?? []
        party.requiresChannelBinding = settings.uaf.requiresChannelBinding
        party.androidStatusList = services.trustData.latestStatusList
        return party
    }

    /// Runs `verify`, and once more if its channel binding may be that of a certificate that has just been renewed.
    ///
    /// A key is the whole sign-in here, so whatever the policy says, one of the models must verify its user.
    func verifying(for client: Client, request: Request, _ verify: (UAFRelyingParty) throws -> [VerifiedUAFAssertion])
        async throws -> [VerifiedUAFAssertion]
    {
        let verified: [VerifiedUAFAssertion]
        do {
            verified = try verify(party(for: client, request: request))
        } catch let error as VerificationError where error.code == .uafChannelBinding {
            guard await services.uaf.lookForRenewal(at: request.now) else { throw error }
            verified = try verify(party(for: client, request: request))
        }
        guard verified.contains(where: { $0.metadata.verifiesUser && !$0.metadata.traits.isSecondFactorOnly }) else {
            throw VerificationError(.uafPolicy, "the model does not verify its user, or is only a second factor")
        }
        return verified
    }
}
