/// Enrols a phone: by the token of an invitation or a sign-up, or in band by whatever else allows adding a credential.
struct PhoneEnrolment: Flow {
    let services: Services

    func open(_ call: PhoneCall) async throws -> PhoneOperation {
        guard let token = try call.token(), SignUp(services).authority(for: token, request: call.request) == nil else {
            let (call, authority) = try await authorised(call)
            return try await database.write { try offer(to: authority.user, call, in: $0) }
        }
        return try await database.write { transaction in
            var (invitation, user) = try Invitations(services).usable(token, at: call.now, in: transaction)
            try invitation.terms.checkIsFor(clientID: call.caller.client.id)
            var offer = try offer(to: user, call, in: transaction)
            offer.needsCode = invitation.terms.codeHash != nil
            invitation.isOpened = true
            try transaction.update(invitation)
            return offer
        }
    }

    func begin(_ call: PhoneCall) async throws -> String {
        let (call, authority) = try await authorised(call)
        _ = try await database.write { try admit(call, for: authority.user, in: $0) }
        let ticket = PhoneTicket(.registration(), subject: authority.fingerprint, userID: authority.user.id, for: call)
        return try await UAFEnrolment(services).request(
            ticket.challenge, for: authority.user, caller: call.caller,
            serverData: services.sealer.seal(ticket, at: call.now))
    }

    func finish(_ call: PhoneCall) async throws -> PhoneRecord {
        let (call, authority) = try await authorised(call)
        let description = try call.parameters.require("device", .object)
        let (response, ticket, unspent) = try PhoneTicket.presented(
            in: call, subject: authority.fingerprint, services: services)
        guard ticket.userID == authority.user.id, try await !database.read({ try $0.isSpent(unspent.singleUse) })
        else { throw UAFRefusal.staleChallenge }
        let enrolment = UAFEnrolment(services)
        let verified = try await enrolment.verify(
            response, for: ticket.challenge, authority: authority, caller: call.caller, request: call.request)
        return try await database.write { transaction in
            try unspent.spend(in: transaction)
            let known = try admit(call, for: authority.user, in: transaction)
            let phone = try known ?? create(described: description, call, in: transaction)
            let name = try PhoneRecords(services).apply(description, to: phone, at: call.now, in: transaction).name
            let keys = verified.map { key in
                var key = key
                (key.deviceID, key.name) = (phone.deviceID, name)
                return key
            }
            try enrolment.add(keys, under: authority, request: call.request, in: transaction)
            try removeKeys(replacedBy: keys, on: phone, request: call.request, in: transaction)
            return try transaction.record(deviceID: phone.deviceID)
        }
    }

    private func authorised(_ call: PhoneCall) async throws -> (PhoneCall, EnrolmentAuthority) {
        if let token = try call.token() {
            let code = try call.parameters.optional("code", .string)
            let authority =
                if let signUp = SignUp(services).authority(for: token, request: call.request) { signUp } else {
                    try await Invitations(services).authority(token: token, code: code, request: call.request)
                }
            // Anyone can have a sign-up token, and each call is recorded against its replay.
            guard !authority.isNewUser || services.allowances.signUpCalls.take(at: call.now) else {
                throw Refusal.rateLimited(retryAfter: 5)
            }
            return (call, EnrolmentRules(services).imposed(on: authority, request: call.request))
        }
        var call = call
        let authority: EnrolmentAuthority
        (call.caller, authority) = try await uafEnroller(
            call.request, context: UAFContext(in: JSON.Object()), knownID: call.caller.client.id)
        return (call, authority)
    }

    /// Refuses early, before the user is asked to make a key that would be turned down.
    private func admit(_ call: PhoneCall, for user: User, in transaction: Transaction) throws -> Phone? {
        guard settings.phone.accepts(instanceID: call.caller.instance?.id) else {
            throw PhoneRefusal.attestationRequired
        }
        guard !user.isDisabled else { throw Refusal(403, "user_disabled", "the account is disabled") }
        try call.spend(in: transaction)
        return try call.phoneIfKnown(in: transaction)
    }

    private func offer(to user: User, _ call: PhoneCall, in transaction: Transaction) throws -> PhoneOperation {
        let phone = try admit(call, for: user, in: transaction)
        let keys = try phone.map { try transaction.keys(of: user.id, on: $0.deviceID) } ?? []
        return try PhoneOperation(.enrolment, serviceName: settings.brand.name, accounts: [user.account(keys: keys)])
    }

    /// An attested instance has its device already. Any other phone's is known by the device key.
    private func create(described description: JSON.Object, _ call: PhoneCall, in transaction: Transaction) throws
        -> Phone
    {
        let platform = try description.require("platform", .string)
        guard (1...20).contains(platform.utf8.count),
            platform.utf8.allSatisfy({ (0x61...0x7A).contains($0) || $0.isASCIIDigit })
        else { throw MalformedInput("\"platform\" must be a short lower-case word, such as android") }
        let device = try Device(
            keyThumbprint: call.keyThumbprint, platform: platform,
            name: Credential.checkedName(description.require("name", .string)), createdAt: call.now)
        let instance = call.caller.instance
        // The key can be taken only as an attested instance's hardware key.
        guard try instance != nil || transaction.insert(device) else { throw PhoneRefusal.attestationRequired }
        let phone = Phone(
            deviceID: instance?.deviceID ?? device.id, keyThumbprint: call.keyThumbprint,
            clientID: call.caller.client.id, instanceID: instance?.id)
        try transaction.save(phone)
        return phone
    }

    /// An authenticator holds one key for an account, so an earlier key of the same model no longer exists.
    private func removeKeys(
        replacedBy new: [Credential], on phone: Phone, request: Request, in transaction: Transaction
    )
        throws
    {
        guard let userID = new.first?.userID else { return }
        let models = try new.map { try $0.uafKey().name.aaid }
        for old in try transaction.keys(of: userID, on: phone.deviceID) where !new.contains(where: { $0.id == old.id })
        {
            guard try models.contains(old.uafKey().name.aaid) else { continue }
            try transaction.removeCredential(id: old.id, userID: userID, by: "replacement", request: request)
        }
    }
}
