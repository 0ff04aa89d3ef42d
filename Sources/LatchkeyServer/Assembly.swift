import LatchkeyCore
import LatchkeyIdentity
import LatchkeyStore
import LatchkeySupport

/// Makes each part of the server once, and lists every background job. The routes are in its extensions.
///
/// Only `Server` sees this. Every other type is handed what it needs, and nothing else.
///
/// A reload of the clients makes another. A part that must exist once in a node is then taken from `previous`.
final class Assembly: Sendable {
    // What the outside gives.
    let settings: Settings
    let database: any Database
    let clock: any ServerClock
    let log: Log
    let metrics: Metrics

    // Keys and trust.
    let sealer: Sealer
    let keyedHash: KeyedHash
    let signingKeys: SigningKeys
    let trustData: TrustData
    /// Tells this database from every other, so that a phone knows whose word to take.
    let installationID: String
    let upstream: UpstreamProvider?
    private let sealingEpoch: SealingEpoch
    private let sweeper: Sweeper
    private let foreignKeys: ForeignKeys
    let clientReloads: ClientReloads

    // The rules that have settings or state.
    let failures: FailureLog
    let invitations: Invitations
    let recoveryCodes: RecoveryCodes
    let revocations: Revocations
    let suspensions: Suspensions
    let accounts: Accounts
    let enrolment: Enrolment
    let grants: Grants
    let descriptions: DeviceDescriptions
    let phoneSignIns: PhoneSignIns
    let signUpCalls = NodeRateLimit(.allPhoneSignUps, perSecond: 50, burst: 1000)

    // Who is calling.
    let nonces: DPoPNonces
    let adminGate: AdminGate
    let clientAttestation: ClientAttestation
    let clientAuthentication: ClientAuthentication
    let accessTokens: OwnAccessTokens
    let cookie: SessionCookie
    let accountGate: AccountGate
    let enrolmentGate: EnrolmentGate
    let uafEnrolmentGate: UAFEnrolmentGate

    // What several groups of routes share.
    let pages: Pages
    let signInPage: SignInPage
    let reader: AuthorizationReader
    let tokenIssuer: TokenIssuer
    let access: AccessRoutes
    let passkeySignIn: PasskeySignIn
    let uafParties: UAFParties
    let uafSignIn: UAFSignIn
    let uafRegistration: UAFRegistrationCeremony

    // What leaves the server.
    let outbox: Outbox
    let mailings: Mailings
    let sentInvitations: SentInvitations
    let outboxDestinations: Outbox.Destinations
    private let webhookReceivers: [WebhookReceiver]
    let invitationWebhook: InvitationWebhook?

    var issuer: String { settings.site.issuer }
    var clients: ClientRegistry { settings.clients }
    var approvalMACs: ApprovalMACs { ApprovalMACs(keyedHash: keyedHash) }
    var receipts: Receipts { Receipts(issuer: issuer, signingKeys: signingKeys, macs: approvalMACs) }
    var origins: ClientOrigins { ClientOrigins(clients: clients) }

    /// Throws when the settings do not belong with the database, or name a file that cannot be used.
    init(
        settings: Settings, secrets: ServerSecrets, database: any Database, transport: any HTTPTransport,
        newOutboxTransport: @escaping TransportMaker, mailTransport: (any MailTransport)?, clock: any ServerClock,
        log: Log, metrics: Metrics, replacing previous: Assembly?
    ) async throws {
        let issuer = settings.site.issuer
        let clients = settings.clients
        self.settings = settings
        self.database = database
        self.clock = clock
        self.log = log
        self.metrics = metrics

        if let previous {
            sealingEpoch = previous.sealingEpoch
            sweeper = previous.sweeper
        } else {
            sealingEpoch = try await SealingEpoch(
                installation: Installation(settings: settings, secrets: secrets, clock: clock), secrets: secrets,
                database: database)
            sweeper = try await Sweeper(
                auditRetention: settings.operations.auditRetentionSeconds,
                approvalRetention: settings.operations.approvalRetentionSeconds, database: database, clock: clock,
                log: log,
                metrics: metrics)
        }
        clientReloads = previous?.clientReloads ?? ClientReloads(loadedAt: clock.now.unixSeconds, log: log)
        sealer = sealingEpoch.sealer
        installationID = try await database.read { try $0.property(.installationID) } ?? ""
        keyedHash = KeyedHash(key: try secrets.hashKey)
        trustData = try await TrustData(
            settings: settings, transport: transport, storage: settings.listStorage, clock: clock, log: log,
            sharingListsOf: previous?.trustData)
        uafParties = try UAFParties(settings: settings, trustData: trustData, log: log)
        if let previous {
            signingKeys = previous.signingKeys
            try await signingKeys.add(algorithms: clients.signingAlgorithms)
        } else {
            signingKeys = try await SigningKeys(
                database: database, secrets: secrets, algorithms: clients.signingAlgorithms, at: clock.now.unixSeconds)
        }
        let foreignKeys = previous?.foreignKeys ?? ForeignKeys(transport: transport, clock: clock, log: log)
        self.foreignKeys = foreignKeys
        upstream = settings.upstream.map {
            UpstreamProvider(
                settings: $0, redirectURI: issuer + Endpoint.upstreamCallback, transport: transport,
                foreignKeys: foreignKeys)
        }

        failures = previous?.failures ?? FailureLog(database: database, log: log)
        invitations = Invitations(
            database: database, keyedHash: keyedHash, linkOrigin: settings.site.linkOrigin,
            lifetime: settings.lifetimes.invitation)
        let recoveryCodeKey = try await database.read { try RecoveryCodeKey(secrets: secrets, in: $0) }
        recoveryCodes = RecoveryCodes(
            database: database, keyedHash: recoveryCodeKey.keyedHash, invitations: invitations, failures: failures)
        let waysIn = WaysIn(settings: settings)
        revocations = Revocations(reach: settings.lifetimes.revocationReach, waysIn: waysIn)
        suspensions = Suspensions(policy: settings.phone.policy, waysIn: waysIn)
        accounts = Accounts(revocations: revocations, clientTerms: clients.termsWithGroups)
        enrolment = Enrolment(policy: settings.phone.policy, revocations: revocations)
        grants = Grants(lifetimes: settings.lifetimes)
        descriptions = DeviceDescriptions(keyedHash: keyedHash)
        phoneSignIns =
            previous?.phoneSignIns
            ?? PhoneSignIns(
                database: database, knownBrowsers: KnownBrowsers(keyedHash: keyedHash),
                pushLimit: settings.phone.signInPushLimit)

        nonces = DPoPNonces(issuer: issuer, keyedHash: keyedHash)
        clientAttestation = ClientAttestation(
            issuer: issuer, lifetime: settings.attestation.lifetime, signingKeys: signingKeys, nonces: nonces,
            failures: failures, database: database)
        clientAuthentication = ClientAuthentication(
            issuer: issuer, clients: clients, nonces: nonces, attestation: clientAttestation, foreignKeys: foreignKeys,
            failures: failures, database: database)
        accessTokens = OwnAccessTokens(
            issuer: issuer, clients: clients, signingKeys: signingKeys, nonces: nonces, database: database)
        let sendsSignInPushes = settings.offersPhoneSignIn && settings.phone.signInPushLimit > 0
        cookie = SessionCookie(
            issuer: issuer, usesHTTPS: settings.site.usesHTTPS, lifetime: settings.lifetimes.browserSession,
            keyedHash: keyedHash, knownBrowsers: sendsSignInPushes ? KnownBrowsers(keyedHash: keyedHash) : nil,
            database: database)
        accountGate = AccountGate(accessTokens: accessTokens, cookie: cookie, database: database)
        adminGate = AdminGate(
            tokens: try await AdminTokens(adminTokenHash: secrets.adminTokenHash, database: database, clock: clock),
            cookie: cookie, failures: failures, database: database)
        let vouchers = Vouchers(database: database, keyedHash: keyedHash)
        enrolmentGate = EnrolmentGate(
            invitations: invitations,
            signUpTickets: SignUpTickets(
                isOpen: settings.allowsSignUp, sealer: sealer, signUps: SignUps(keyedHash: keyedHash)),
            trustedLogin: TrustedLogin(
                audience: issuer, issuers: settings.trustedIssuers, foreignKeys: foreignKeys,
                vouchers: vouchers),
            upstreamTickets: UpstreamTickets(trust: settings.upstream?.trust, sealer: sealer, vouchers: vouchers),
            accountGate: accountGate)
        uafEnrolmentGate = UAFEnrolmentGate(
            clientAuthentication: clientAuthentication, gate: enrolmentGate, nonces: nonces)

        pages = Pages(brand: settings.brand)
        signInPage = SignInPage(
            pages: pages, offersPhone: settings.offersPhoneSignIn, offersPush: settings.phone.signInPushLimit > 0,
            offersSignUp: settings.allowsSignUp, asksForUsername: settings.webAuthn.listsCredentialsForHint,
            upstreamName: settings.upstream?.name)
        reader = AuthorizationReader(
            issuer: issuer, clients: clients, hints: IDTokenHints(issuer: issuer, signingKeys: signingKeys),
            failures: failures)
        tokenIssuer = TokenIssuer(
            issuer: issuer, lifetimes: settings.lifetimes, signingKeys: signingKeys, keyedHash: keyedHash)
        access = AccessRoutes(
            lists: AccessLists(clients: clients, revocations: revocations),
            changes: AccessChanges(revocations: revocations, suspensions: suspensions))
        let counters = SignatureCounters(database: database)
        passkeySignIn = PasskeySignIn(
            site: settings.site, settings: settings.webAuthn, decoys: DecoyCredentials(keyedHash: keyedHash),
            counters: counters,
            failures: failures, database: database)
        uafSignIn = UAFSignIn(parties: uafParties, counters: counters, failures: failures, database: database)
        uafRegistration = UAFRegistrationCeremony(
            parties: uafParties, trustData: trustData, failures: failures, database: database)

        let pushes = PhonePushes(
            gateways: PushGateways(settings: settings.phone.pushServices, newTransport: newOutboxTransport),
            clients: clients, descriptions: descriptions, log: log, metrics: metrics)
        let receivers = settings.operations.webhooks.map {
            WebhookReceiver(webhook: $0, transport: newOutboxTransport(), log: log, metrics: metrics)
        }
        webhookReceivers = receivers
        let sentInvitations = SentInvitations(invitations: invitations, keyedHash: keyedHash, clock: clock)
        self.sentInvitations = sentInvitations
        mailings = Mailings(sentInvitations: sentInvitations, database: database, clock: clock)
        invitationWebhook = receivers.first(where: \.webhook.deliversInvitations).map {
            InvitationWebhook(receiver: $0, sentInvitations: sentInvitations)
        }
        outboxDestinations = { [signingKeys, invitationWebhook] name -> (any OutboxDestination)? in
            if name.hasPrefix(QueuedMail.destinationPrefix) {
                guard let mail = settings.mail, let mailTransport else { return nil }
                return MailDelivery(
                    isPrompt: name == QueuedMail.Lane.prompt.destination, settings: mail,
                    brandName: settings.brand.name, languages: settings.languages,
                    stationery: Stationery(brand: settings.brand, issuer: issuer), sentInvitations: sentInvitations,
                    transport: mailTransport, log: log, metrics: metrics)
            }
            if name == invitationWebhook?.destination { return invitationWebhook }
            if name.hasPrefix(AppSession.destinationPrefix) {
                let clientID = String(name.dropFirst(AppSession.destinationPrefix.count))
                guard clients[clientID]?.backchannelLogoutURI != nil else { return nil }
                return LogoutReceiver(
                    clientID: clientID, issuer: issuer, clients: clients, signingKeys: signingKeys,
                    transport: newOutboxTransport(), log: log, metrics: metrics)
            }
            if name.hasPrefix(QueuedPush.destinationPrefix) { return pushes }
            return receivers.first { $0.webhook.subscription.destination == name }
        }
        let subscriptions = receivers.map(\.webhook.subscription)
        if let previous {
            outbox = previous.outbox
        } else {
            outbox = Outbox(
                database: database, clock: clock, subscriptions: subscriptions, destination: outboxDestinations)
        }
        try await subscribeWebhooks()
        try await Notices.setEnabled(settings.mail != nil, in: database)
    }

    // MARK: Jobs

    var jobs: [Job] {
        let upkeep = InstanceUpkeep(trustData: trustData, database: database, clock: clock)
        let forMail = [
            Job("mailings", every: .seconds(1), mailings.advance),
            // A restore, or a node that has started without mail, may have turned them off.
            Job("notices", every: .seconds(10)) { [database] in try await Notices.setEnabled(true, in: database) },
        ]
        return (settings.mail == nil ? [] : forMail) + [
            Job("signing keys", every: .seconds(60), signingKeys.reload),
            Job("sealing epoch", every: .seconds(1), sealingEpoch.follow),
            Job("API tokens", every: .seconds(10), adminGate.tokens.refresh),
            Job("lists", every: .seconds(60), trustData.refresh),
            Job("instances", every: .seconds(60), upkeep.run),
            Job("outbox", every: .seconds(1), outbox.poll),
            Job("webhook subscriptions", every: .seconds(3600), subscribeWebhooks),
            Job("sweep", every: .seconds(60), sweeper.run),
        ]
    }

    private func subscribeWebhooks() async throws {
        let now = clock.now.unixSeconds
        for receiver in webhookReceivers { try await database.write { try receiver.subscribe(at: now, in: $0) } }
    }
}
