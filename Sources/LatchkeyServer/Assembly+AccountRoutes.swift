import LatchkeyCore
import LatchkeyIdentity
import LatchkeyStore
import LatchkeySupport

// The routes by which accounts are entered and managed, by their owners and by staff.

extension Assembly {
    func enrolmentRoutes() -> [Route] {
        let page = EnrolmentPage(site: settings.site, pages: pages)
        let status = InvitationStatus(
            invitations: invitations, policy: settings.phone.policy, hasPhoneApp: clients.hasPhoneApp,
            longPoll: LongPoll(database: database, clock: clock) { try $1.progress(ofInvitations: $0) },
            database: database)
        let recovery = Recovery(recoveryCodes: recoveryCodes, pages: pages)
        let signUp = SignUp(tickets: enrolmentGate.signUpTickets, pages: pages)
        let throughUpstream = UpstreamEnrolment(
            provider: upstream, tickets: enrolmentGate.upstreamTickets, cookie: cookie, pages: pages, sealer: sealer,
            failures: failures, database: database)
        return [
            Route("GET", PhoneLink.path, for: .person, page.followLink),
            Route("GET", PhoneLink.path + "/{client_id}", for: .person, page.followLink),
            Route("GET", Endpoint.enrol, for: .person, page.show),
            Route("GET", "/invitation", in: .status, status.handle),
            Route("GET", "/recovery", for: .person, recovery.show),
            Route("POST", "/recovery", recovery.redeem),
            Route("GET", "/signup", for: .person, signUp.show),
            Route("POST", "/signup", signUp.begin),
            Route("GET", Endpoint.upstream, for: .person, throughUpstream.begin),
            Route("GET", Endpoint.upstreamCallback, for: .person, throughUpstream.finish),
        ]
    }

    /// The gate puts its routes under `/account/api`.
    func accountRoutes() -> [Route] {
        let gate = accountGate
        let api = AccountAPI(invitations: invitations, recoveryCodes: recoveryCodes, accounts: accounts)
        let page = AccountPage(
            cookie: cookie, pages: pages, signInPage: signInPage, policy: settings.phone.policy,
            hasPhoneApp: clients.hasPhoneApp)
        let shared = access.all.map { gate.route($0.method, $0.path, AccountVisit.byOwner($0.action)) }
        return shared + [
            Route("GET", "/", for: .person) { _ in .redirect(to: Endpoint.account) },
            Route("GET", Endpoint.account, for: .person, page.show),
            gate.route("GET", "/approvals", taking: ["before", "limit"], ApprovalHistory(clients: clients).list),
            gate.route("POST", "/invitations", api.invite),
            gate.withdrawal("/invitations/{invitation_id}", AccountVisit.byOwner(access.changes.cancelInvitation)),
            gate.route("POST", "/recovery-codes", api.makeRecoveryCodes),
            gate.route("DELETE", "/account", api.deleteAccount),
        ]
    }

    /// The gate puts its routes under `/admin/api`, and those of `onUser` under `/admin/api/users/{id}`.
    func adminRoutes() -> [Route] {
        let gate = adminGate
        let users = AdminUsers(accounts: accounts, database: database)
        let invitations = AdminInvitations(
            clients: clients, invitations: invitations, sentInvitations: sentInvitations,
            sendsMail: settings.mail != nil, webhook: invitationWebhook?.destination)
        let mail = AdminMail(
            settings: settings.mail, hasInvitationWebhook: invitationWebhook != nil,
            invitationLifetime: settings.lifetimes.invitation, mailings: mailings, database: database)
        let devices = AdminDevices(
            clients: clients, revocations: revocations, suspensions: suspensions, database: database)
        let imports = AdminImports(
            reader: ImportEntryReader(relyingPartyID: settings.site.relyingPartyID), accounts: accounts,
            database: database)
        let clientList = ClientList(
            site: settings.site, lifetimes: settings.lifetimes, clients: clients, reloads: clientReloads)
        let export = UserExport(issuer: issuer, clients: clients, database: database)
        let approvals = AdminApprovals(clients: clients, receipts: receipts, database: database)
        let lists = UserLists(database: database)
        let staff = AdminStaff(tokens: APITokens(revocations: revocations), database: database)
        let audit = AuditTrail(database: database)
        let auditExport = AuditExport(database: database, clock: clock, log: log)
        let metrics = MetricsEndpoint(
            metrics: metrics, webhooks: settings.operations.webhooks, sendsMail: settings.mail != nil,
            database: database, clock: clock)
        let shared = access.all.map {
            gate.onUser($0.method, $0.path, needs: $0.duty, AccountVisit.byOperator($0.action))
        }
        return shared + [
            gate.route("POST", "/users", needs: .administer, users.create),
            gate.route("GET", "/users", needs: .lookUp, taking: UserLists.parameters, lists.users),
            gate.route("GET", "/groups", needs: .lookUp, taking: ["after", "limit"], lists.groups),
            gate.onUser("GET", "", needs: .lookUp, users.show),
            gate.onUser("PATCH", "", needs: .administer, users.update),
            gate.onUser("DELETE", "", needs: .administer, users.delete),
            gate.onUser("POST", "/reset", needs: .administer, users.reset),
            gate.onUser("POST", "/invitations", needs: .assist, invitations.invite),
            gate.onUser("DELETE", "/invitations", needs: .assist, invitations.cancelAll),
            gate.onUser(
                "DELETE", "/invitations/{invitation_id}", needs: .assist,
                AccountVisit.byOperator(access.changes.cancelInvitation)),
            gate.route("GET", "/mail", needs: .lookUp, mail.status),
            gate.route("POST", "/mail/test", needs: .administer, mail.test),
            gate.route("POST", "/mailings", needs: .administer, mail.startMailing),
            gate.route("GET", "/mailings", needs: .inspect, mail.listMailings),
            gate.route("GET", "/mailings/{id}", needs: .inspect, mail.showMailing),
            gate.route("DELETE", "/mailings/{id}", needs: .administer, mail.stopMailing),
            gate.route("GET", "/users/{id}/export", needs: .inspect, export.export),
            // They hold the texts of payments, which the help desk has no need of.
            gate.route("GET", "/users/{id}/approvals", needs: .inspect, taking: ["before", "limit"], approvals.list),
            gate.route("GET", "/approvals/{id}", needs: .inspect, approvals.show),
            gate.route("GET", "/devices", needs: .lookUp, taking: ["user_id", "after", "limit"], devices.list),
            gate.route("GET", "/devices/{id}", needs: .lookUp, devices.show),
            gate.route("PATCH", "/devices/{id}", needs: .assist, taking: ["user_id"], devices.update),
            gate.route("DELETE", "/devices/{id}", needs: .administer, taking: ["user_id", "confirm"], devices.revoke),
            gate.route("POST", "/imports", needs: .administer, imports.start),
            gate.route("GET", "/imports/{id}", needs: .inspect, imports.show),
            gate.route("POST", "/imports/{id}/users", needs: .administer, imports.add),
            gate.route("POST", "/imports/{id}/file", needs: .administer, imports.addFile),
            gate.route("POST", "/imports/{id}/commit", needs: .administer, imports.commit),
            gate.route("DELETE", "/imports/{id}", needs: .administer, imports.discard),
            gate.route("GET", "/clients", needs: .inspect, clientList.list),
            gate.route("POST", "/clients/reload", needs: .administer, clientList.reload),
            gate.route("GET", "/statistics", needs: .inspect, taking: ["days"], Statistics(database: database).show),
            gate.route("GET", "/audit", needs: .lookUp, taking: AuditTrail.filters + ["before", "limit"], audit.list),
            gate.route(
                "GET", "/audit/export", needs: .inspect, taking: AuditTrail.filters + ["format"], auditExport.export),
            gate.route("GET", "/me", needs: .lookUp, staff.showCaller),
            gate.route("GET", "/tokens", needs: .inspect, staff.listTokens),
            gate.route("POST", "/tokens", needs: .administer, staff.createToken),
            gate.route("DELETE", "/tokens/{id}", needs: .administer, taking: ["leaked", "confirm"], staff.endToken),
            gate.route("POST", "/keys/rotate", needs: .administer, KeyRotation(signingKeys: signingKeys).rotate),
            gate.metricsRoute(metrics.scrape),
        ]
    }

    func consoleRoutes() -> [Route] {
        let console = Console(gate: adminGate, pages: pages, signInPage: signInPage)
        return [Route("GET", Endpoint.console, for: .person, console.show)]
    }
}
