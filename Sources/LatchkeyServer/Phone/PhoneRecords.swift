/// What a phone may read and change of its own record.
struct PhoneRecords: Flow {
    private static let noticeSeconds: Int64 = 30 * 86400
    private static let pendingPerAccount: Int64 = 50

    let services: Services

    func change(_ call: PhoneCall) async throws -> PhoneRecord {
        try await database.write { transaction in
            let phone = try call.admit(in: transaction)
            try call.request.count(.accountChange, of: phone.deviceID)
            let before = try transaction.device(id: phone.deviceID)
            let after = try apply(call.parameters, to: phone, at: call.now, in: transaction)
            let changes = [
                ("name", before?.name != after.name), ("reported_id", before?.reportedID != after.reportedID),
                ("push", call.parameters["push"] != nil),
            ]
            let changed = changes.filter(\.1).map(\.0)
            if !changed.isEmpty {
                try transaction.insert(
                    call.request.audit(
                        .deviceChanged, client: phone.clientID, ["device_id": phone.deviceID, "members": changed]))
            }
            return try transaction.record(deviceID: phone.deviceID)
        }
    }

    func forget(_ call: PhoneCall) async throws -> JSON.Object {
        let userID = try call.parameters.optional("user_id", .identifier)
        let confirm = try call.parameters.optional("confirm", .string)
        try await database.write { transaction in
            let phone = try call.admit(in: transaction)
            let losing = try transaction.keyHolders(on: phone.deviceID).filter { $0.isSameBytes(as: userID ?? $0) }
            try transaction.revoke(
                deviceID: phone.deviceID, for: userID, by: .device, at: call.now, request: call.request)
            for user in losing { try transaction.requireWayIn(for: user, unless: confirm) }
        }
        return JSON.Object()
    }

    func pending(_ call: PhoneCall) async throws -> JSON.Object {
        try await database.write { transaction in
            let phone = try call.admit(in: transaction)
            let users = try transaction.keyHolders(on: phone.deviceID)
            let prompts = try users.flatMap {
                try transaction.waitingPrompts(
                    userID: $0, deviceID: phone.deviceID, at: call.now, limit: Self.pendingPerAccount)
            }
            let operations = try prompts.sorted { $0.createdAt < $1.createdAt }.compactMap { prompt in
                do {
                    return try OpenPrompt(prompt, on: phone, call, settings: settings, in: transaction).operation
                } catch is Refusal {
                    return nil
                }
            }
            let news = try users.flatMap { try notices(for: $0, on: phone, at: call.now, in: transaction) }
            return JSON.Object(["operations": operations, "notices": news])
        }
    }

    /// Stores the members that `changes` has, and returns the device as it is then.
    @discardableResult
    func apply(_ changes: JSON.Object, to phone: Phone, at now: Int64, in transaction: Transaction) throws -> Device {
        guard var device = try transaction.device(id: phone.deviceID) else { throw PhoneRefusal.unknownDevice }
        device.name = try changes.optional("name", .string).map(Credential.checkedName) ?? device.name
        if let id = try changes.optional("reported_id", .string) {
            device.reportedID = try Label.checked(id, as: "\"reported_id\"", limit: 128)
        }
        device.lastSeenAt = now
        try transaction.update(device)
        guard changes["push"] != nil else { return device }
        var phone = phone
        try phone.setPush(changes.optional("push", .object).map(PushAddress.init(json:)), tagger: services.tagger)
        try transaction.save(phone)
        return device
    }

    private func notices(for userID: String, on phone: Phone, at now: Int64, in transaction: Transaction) throws
        -> [PhoneNotice]
    {
        let enrolledAt = try transaction.tiedAt(deviceID: phone.deviceID, userID: userID) ?? now
        return try transaction.credentials(userID: userID)
            .filter { $0.deviceID != phone.deviceID && $0.createdAt >= max(enrolledAt, now - Self.noticeSeconds) }
            .map {
                PhoneNotice(
                    credentialID: $0.id, userID: userID, name: $0.name, deviceID: $0.deviceID, createdAt: $0.createdAt)
            }
    }
}

extension AuditEvent {
    static let deviceChanged = Self("device.changed")
}

extension Transaction {
    /// The user's UAF keys on one device.
    func keys(of userID: String, on deviceID: String) throws -> [Credential] {
        try credentials(userID: userID).filter { $0.kind == .uaf && $0.deviceID == deviceID }
    }

    /// A sign-in alone ties a user to a device, and a phisher can relay one. Only a key shows that the phone is theirs.
    func keyHolders(on deviceID: String) throws -> [String] {
        try userIDs(deviceID: deviceID).filter { try !keys(of: $0, on: deviceID).isEmpty }
    }

    func record(deviceID: String) throws -> PhoneRecord {
        guard let device = try device(id: deviceID) else { throw PhoneRefusal.unknownDevice }
        let accounts = try keyHolders(on: deviceID).compactMap {
            try user(id: $0)?.account(keys: keys(of: $0, on: deviceID))
        }
        return try PhoneRecord(
            deviceID: deviceID, name: device.name, reportedID: device.reportedID,
            pushService: phone(deviceID: deviceID)?.pushService, accounts: accounts)
    }
}

extension User {
    func account(keys: [Credential]) throws -> PhoneAccount {
        let names = try keys.map { try $0.uafKey().name }
        return PhoneAccount(
            userID: id, username: username,
            keys: names.map { PhoneAccount.Key(aaid: $0.aaid.description, keyID: $0.keyID) })
    }
}
