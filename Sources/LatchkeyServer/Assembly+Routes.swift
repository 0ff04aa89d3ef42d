import LatchkeyCore
import LatchkeyIdentity
import LatchkeyStore
import LatchkeySupport

// The list of all routes, and those of the protocols. docs/openapi.json describes them, and a test holds the two together.

extension Assembly {
    /// Call it once: some routes keep rate limits of their own.
    func routes() -> [Route] {
        let forApps = [
            oauthRoutes(), passkeyRoutes(), uafRoutes(), attestationRoutes(), phoneRoutes(), enrolmentRoutes(),
            accountRoutes().map { $0.pattern.hasPrefix(AccountGate.prefix) ? origins.admitted(to: $0) : $0 },
        ]
        let named = forApps.joined().map { $0.naming(installation: installationID) }
        return publicRoutes() + named + adminRoutes() + consoleRoutes()
    }

    private func publicRoutes() -> [Route] {
        let discovery = Discovery(issuer: issuer, clients: clients, signingKeys: signingKeys)
        let files = AssociationFiles(site: settings.site, clients: clients)
        let appSetup = AppSetupEndpoint(site: settings.site, clients: clients)
        let health = Health(database: database, clock: clock)
        let assets = Assets(brand: settings.brand, languages: settings.languages)
        return [
            Route("GET", "/.well-known/openid-configuration", in: .memory, discovery.metadata).readable(by: .anyone),
            Route("GET", "/.well-known/oauth-authorization-server", in: .memory, discovery.metadata).readable(
                by: .anyone),
            Route("GET", Endpoint.keys, in: .memory, discovery.keys).readable(by: .anyone),
            Route("GET", Endpoint.receiptKeys, in: .memory, discovery.receiptKeys).readable(by: .anyone),
            Route("GET", "/.well-known/apple-app-site-association", in: .memory, AssociationFiles.serving(files.apple))
                .readable(by: .anyone),
            Route("GET", "/.well-known/assetlinks.json", in: .memory, AssociationFiles.serving(files.android)).readable(
                by: .anyone),
            Route("GET", "/.well-known/webauthn", in: .memory, AssociationFiles.serving(files.relatedOrigins)).readable(
                by: .anyone),
            Route("GET", AppSetup.path, in: .memory, appSetup.answer),
            Route("GET", Endpoint.liveness, in: .memory, health.live),
            Route("GET", Endpoint.readiness, in: .memory, health.ready),
            Route("GET", "/assets/{name}", in: .file, assets.serve),
        ]
    }

    private func oauthRoutes() -> [Route] {
        let consentPage = ConsentPage(issuer: issuer, pages: pages)
        let deviceCodes = DeviceCodes(database: database, keyedHash: keyedHash, grants: grants)
        let approvals = Approvals(policy: settings.phone.policy, grants: grants)
        let steps = AuthorizationSteps(
            issuer: issuer, signInPage: signInPage, consentPage: consentPage, pages: pages, cookie: cookie,
            sealer: sealer,
            database: database)
        let authorization = AuthorizationEndpoint(
            issuer: issuer, refusesWebViews: settings.refusesWebViews, clients: clients, reader: reader, steps: steps,
            cookie: cookie, sealer: sealer)
        let pushed = PushedAuthorizationEndpoint(
            clientAuthentication: clientAuthentication, reader: reader, sealer: sealer)
        let challenge = ChallengeEndpoint(
            clientAuthentication: clientAuthentication, reader: reader, sealer: sealer, database: database,
            method: challengeMethods())
        let deviceAuthorization = DeviceAuthorizationEndpoint(
            issuer: issuer, clientAuthentication: clientAuthentication, reader: reader, nonces: nonces,
            deviceCodes: deviceCodes)
        let deviceVerification = DeviceVerification(
            clients: clients, deviceCodes: deviceCodes, cookie: cookie, pages: pages, signInPage: signInPage,
            consentPage: consentPage, database: database)
        let backchannel = BackchannelEndpoint(
            issuer: issuer, clientAuthentication: clientAuthentication, reader: reader, approvals: approvals,
            database: database)
        let backchannelStatus = BackchannelStatus(
            clientAuthentication: clientAuthentication, approvals: approvals, receipts: receipts,
            longPoll: LongPoll(database: database, clock: clock) { try $1.progress(ofOperations: $0) }, clock: clock,
            database: database)
        let token = TokenEndpoint(
            clientAuthentication: clientAuthentication,
            code: CodeGrant(grants: grants, tokenIssuer: tokenIssuer, sealer: sealer, database: database),
            refresh: RefreshGrant(
                clients: clients, grants: grants, tokenIssuer: tokenIssuer, keyedHash: keyedHash, failures: failures,
                database: database),
            clientCredentials: ClientCredentialsGrant(tokenIssuer: tokenIssuer, database: database),
            backchannel: BackchannelGrant(
                approvals: approvals, tokenIssuer: tokenIssuer, receipts: receipts, database: database),
            device: DeviceGrant(deviceCodes: deviceCodes, tokenIssuer: tokenIssuer))
        let revocation = RevocationEndpoint(
            clientAuthentication: clientAuthentication, accessTokens: accessTokens, nonces: nonces,
            keyedHash: keyedHash,
            database: database)
        let introspection = IntrospectionEndpoint(
            issuer: issuer, clients: clients, clientAuthentication: clientAuthentication, accessTokens: accessTokens,
            keyedHash: keyedHash, database: database)
        let userInfo = UserInfoEndpoint(accessTokens: accessTokens)
        let logout = LogoutEndpoint(
            issuer: issuer, clients: clients, hints: reader.hints, cookie: cookie, pages: pages, database: database)
        return [
            Route("GET", Endpoint.authorization, for: .person, authorization.begin),
            Route("POST", Endpoint.authorization, for: .person, authorization.begin),
            Route("GET", Endpoint.resumeAuthorization, for: .person, authorization.resume),
            Route("POST", Endpoint.resumeAuthorization, for: .person, authorization.resume),
            origins.admitted(to: Route("POST", Endpoint.pushedAuthorization, pushed.push)),
            origins.admitted(to: Route("POST", Endpoint.challenge, challenge.handle)),
            origins.admitted(to: Route("POST", Endpoint.deviceAuthorization, deviceAuthorization.begin)),
            Route("GET", Endpoint.deviceVerification, for: .person, deviceVerification.show),
            Route("POST", Endpoint.deviceVerification, for: .person, deviceVerification.answer),
            Route("POST", Endpoint.backchannel, backchannel.ask),
            Route("POST", Endpoint.backchannelCancellation, backchannel.cancel),
            Route("POST", Endpoint.backchannelStatus, in: .status, backchannelStatus.handle),
            origins.admitted(to: Route("POST", Endpoint.token, token.exchange)),
            origins.admitted(to: Route("POST", Endpoint.revocation, revocation.revoke)),
            Route("POST", Endpoint.introspection, introspection.introspect),
            origins.admitted(to: Route("GET", Endpoint.userInfo, userInfo.claims)),
            origins.admitted(to: Route("POST", Endpoint.userInfo, userInfo.claims)),
            Route("GET", Endpoint.logout, for: .person, logout.handle),
            Route("POST", Endpoint.logout, for: .person, logout.handle),
        ]
    }

    private func challengeMethods() -> @Sendable (Credential.Kind) -> any ChallengeMethod {
        let passkey: any ChallengeMethod = PasskeyChallengeMethod(signIn: passkeySignIn)
        let uaf: any ChallengeMethod = UAFChallengeMethod(signIn: uafSignIn)
        return { kind in
            switch kind {
            case .webauthn: passkey
            case .uaf: uaf
            }
        }
    }

    private func passkeyRoutes() -> [Route] {
        let signIn = BrowserSignIn(
            issuer: issuer, signIn: passkeySignIn, signInPage: signInPage, cookie: cookie, sealer: sealer,
            database: database)
        let registration = PasskeyRegistration(
            site: settings.site, serviceName: settings.brand.name, settings: settings.webAuthn, clients: clients,
            gate: enrolmentGate, enrolment: enrolment, trustData: trustData, decoys: passkeySignIn.decoys,
            sealer: sealer, failures: failures, database: database)
        let approval = ApprovalPage(
            clients: clients, policy: settings.phone.policy, signIn: passkeySignIn, macs: approvalMACs, pages: pages,
            cookie: cookie,
            database: database)
        return [
            Route("GET", Endpoint.approve, for: .person, approval.show),
            Route("POST", Endpoint.approve + "/open", approval.open),
            Route("POST", Endpoint.approve, approval.approve),
            Route("POST", Endpoint.approve + "/deny", approval.deny),
            Route("GET", Endpoint.signIn, for: .person, signIn.show),
            Route("POST", Endpoint.signIn + "/options", signIn.options),
            Route("POST", Endpoint.signIn, signIn.finish),
            origins.admitted(to: Route("POST", "/webauthn/register/options", registration.begin)),
            origins.admitted(to: Route("POST", "/webauthn/register", registration.finish)),
        ]
    }

    private func uafRoutes() -> [Route] {
        let requests = UAFRequests(
            clientAuthentication: clientAuthentication, enrolmentGate: uafEnrolmentGate, reader: reader,
            parties: uafParties, signIn: uafSignIn, registration: uafRegistration,
            deregistration: Deregistration(revocations: revocations, database: database), sealer: sealer)
        let responses = UAFResponses(
            clientAuthentication: clientAuthentication, enrolmentGate: uafEnrolmentGate, signIn: uafSignIn,
            registration: uafRegistration,
            verdicts: UAFVerdicts(issuer: issuer, tokenIssuer: tokenIssuer, signingKeys: signingKeys, sealer: sealer),
            enrolment: enrolment, grants: grants, policy: settings.phone.policy, sealer: sealer, database: database)
        let uaf = UAFEndpoints(
            clients: clients, parties: uafParties, requests: requests, responses: responses, log: log)
        return [
            Route("GET", "/uaf/facets", uaf.facets),
            Route("POST", "/uaf/request", uaf.getRequest),
            Route("POST", "/uaf/response", uaf.sendResponse),
        ]
    }

    private func attestationRoutes() -> [Route] {
        let refusals = InstanceRefusals(failures: failures)
        let nonces = InstanceNonces(
            limits: settings.limitsRates ? settings.attestation.limits : nil, sealer: sealer, database: database)
        let initialization = InstanceInitialization(
            clients: clients, nonces: nonces, trustData: trustData, failures: failures, database: database)
        let keyBinding = KeyBinding(
            issuer: issuer, clients: clients, nonces: nonces, trustData: trustData,
            clientAttestation: clientAttestation, failures: failures, database: database)
        let entity = EntityConfiguration(
            issuer: issuer, serviceName: settings.brand.name, federation: settings.attestation.federation,
            wallet: settings.attestation.itWallet, signingKeys: signingKeys)
        let routes = [
            Route("GET", Endpoint.nonce, nonces.issue),
            Route("POST", Endpoint.instanceInitialization, refusals.wording(initialization.initialize)),
            Route("POST", Endpoint.keyBinding, refusals.wording(keyBinding.bind)),
            Route("GET", "/.well-known/openid-federation", entity.statement).readable(by: .anyone),
        ]
        guard let walletSettings = settings.attestation.itWallet else { return routes }
        let wallet = WalletEndpoints(
            issuer: issuer, serviceName: settings.brand.name, wallet: walletSettings, initialization: initialization,
            keyBinding: keyBinding, clientAttestation: clientAttestation)
        return routes + [
            Route("POST", "/wallet-instances", refusals.wording(wallet.registerInstance)),
            Route("POST", "/wallet-attestations", refusals.wording(wallet.walletAttestations)),
            Route("POST", "/wallet-instance-attestations", refusals.wording(wallet.instanceAttestation)),
        ]
    }

    private func phoneRoutes() -> [Route] {
        let policy = settings.phone.policy
        let messages = PhoneMessages(serviceName: settings.brand.name, clients: clients)
        let phone = PhoneEndpoints(
            site: settings.site, serviceName: settings.brand.name, nonces: nonces,
            clientAuthentication: clientAuthentication,
            enrolment: PhoneEnrolment(
                gate: enrolmentGate, inBandGate: uafEnrolmentGate, registration: uafRegistration, enrolment: enrolment,
                descriptions: descriptions, policy: policy, messages: messages, sealer: sealer, database: database,
                signUpCalls: signUpCalls),
            answers: PhoneAnswers(
                policy: policy, parties: uafParties, signIn: uafSignIn, macs: approvalMACs, messages: messages,
                sealer: sealer,
                database: database),
            takeover: PhoneTakeover(
                policy: policy, parties: uafParties, signIn: uafSignIn, descriptions: descriptions, messages: messages,
                sealer: sealer, database: database),
            pins: PhonePINs(database: database),
            records: PhoneRecords(
                descriptions: descriptions, revocations: revocations, messages: messages, database: database))
        let signIn = PhoneSignIn(
            isOffered: settings.offersPhoneSignIn, serviceName: settings.brand.name,
            linkOrigin: settings.site.linkOrigin,
            signIns: phoneSignIns, cookie: cookie,
            sealer: sealer, longPoll: LongPoll(database: database, clock: clock) { try $1.progress(ofOperations: $0) },
            database: database)
        let steps = PhoneRequest.Step.allCases.map { Route("POST", $0.rawValue, phone.handler(for: $0)) }
        return steps + [
            Route("GET", PhoneService.path, phone.describe),
            Route("POST", Endpoint.signIn + "/phone", signIn.start),
            Route("POST", Endpoint.signIn + "/phone/status", in: .status, signIn.status),
        ]
    }
}
