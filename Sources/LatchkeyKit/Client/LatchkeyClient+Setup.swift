import LatchkeyCoding
import LatchkeyCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension LatchkeyClient {
    /// Holds this client against the server: the issuer, the client's entry, the redirect and the associated domains.
    ///
    ///     for finding in await client.checkSetup(appID: "ABCDE12345.com.example.app") { print(finding) }
    ///
    /// It is for development. It signs nobody in and changes nothing. No finding means that all is well.
    /// - Parameters:
    ///   - appID: The team ID, a dot and the bundle ID. Nil leaves out what is Apple's.
    ///   - associatedDomains: The entries of that entitlement, which iOS does not let an app read. With nil, those
    ///     that the app needs are listed as notes.
    public func checkSetup(appID: String?, associatedDomains: [String]? = nil) async -> [SetupFinding] {
        let setup: AppSetup?
        do {
            _ = try await provider.discovery.metadata()
            let question = AppSetup.Question(
                clientID: provider.clientID, redirectURI: oauth.redirect?.uri.text, appID: appID)
            setup = try await provider.transport.appSetup(question, issuer: provider.issuer.text)
        } catch {
            return [.failure(.issuer, "\(error); check the issuer's URL, and that this device trusts its certificate")]
        }
        var findings = await findings(about: setup, appID: appID)
        guard let appID else { return findings }
        let check = AssociationCheck(appID: appID, entitlement: associatedDomains, transport: provider.transport)
        for domain in neededDomains(setup) { findings += await check.findings(about: domain) }
        return findings
    }

    private func findings(about setup: AppSetup?, appID: String?) async -> [SetupFinding] {
        guard let setup else {
            return [.note(.client, "this provider does not describe its clients; check the ID and the redirect there")]
        }
        guard let entry = setup.client else {
            return [.failure(.client, "the server has no native client \(provider.clientID); add it to \"clients\"")]
        }
        return await findings(about: entry, appID: appID) + optionFindings(for: entry, linkOrigin: setup.linkOrigin)
    }

    private func findings(about entry: AppSetup.Client, appID: String?) -> [SetupFinding] {
        var findings: [SetupFinding] = []
        if let redirect = oauth.redirect, !entry.hasRedirectURI {
            findings.append(.failure(.redirect, "add \(redirect.uri.text) to the client's \"redirect_uris\""))
        }
        if let appID, !entry.hasAppID {
            let advice =
                entry.platforms.contains("ios")
                ? "no \"ios\" entry of the client is for \(appID); mend its \"team_id\" and \"bundle_id\""
                : "the client has no \"ios\" entry; add one with the \"team_id\" and \"bundle_id\" of \(appID)"
            findings.append(.failure(.appID, advice))
        }
        if !entry.isFirstParty {
            findings.append(.note(.client, "passkeys, device keys and approvals in the app need \"first_party\": true"))
        } else if !entry.allowsNativeSignIn {
            findings.append(.note(.client, "\"native_sign_in\" is off, so every sign-in needs the browser"))
        }
        return findings
    }

    private func optionFindings(for entry: AppSetup.Client, linkOrigin: String) async -> [SetupFinding] {
        var findings: [SetupFinding] = []
        if entry.requiresDPoP, !options.usesDPoP {
            findings.append(.failure(.options, "the client has \"require_dpop\"; leave usesDPoP on"))
        }
        if entry.requiresAttestation, await options.attestation?.isSupported != true {
            let advice = "the client has \"require_attestation\", and this app cannot attest itself here"
            findings.append(.failure(.options, advice + "; run it on a device, or use a client without that setting"))
        }
        let expected = options.linkOrigin.flatMap { try? URI($0.absoluteString) } ?? provider.issuer
        if entry.isFirstParty, expected.origin != linkOrigin {
            findings.append(.failure(.options, "the server's invitations are at \(linkOrigin); set linkOrigin to that"))
        }
        return findings
    }

    private func neededDomains(_ setup: AppSetup?) -> [AssociatedDomain] {
        var domains: [AssociatedDomain] = []
        if let setup, setup.client?.isFirstParty == true {
            domains.append(AssociatedDomain(service: .webCredentials, host: setup.relyingPartyID, purpose: "passkeys"))
            if let host = try? URI(setup.linkOrigin).host {
                domains.append(AssociatedDomain(service: .appLinks, host: host, purpose: "invitation links"))
            }
        }
        if let redirect = oauth.redirect?.uri, redirect.scheme == "https", let host = redirect.host {
            let domain = AssociatedDomain(service: .webCredentials, host: host, purpose: "the https redirect")
            if !domains.contains(where: { $0.entry == domain.entry }) { domains.append(domain) }
        }
        return domains
    }
}
