/// Sends the queued pushes, each at least once. Every node runs it, and they take turns through leases.
struct PhoneUpkeep: Flow {
    private struct Delivery: Sendable {
        let push: QueuedPush
        let phone: Phone
        let appID: String?
    }

    /// The waits between attempts, unless the service asks for more. After the last one the push is given up.
    private static let pauses: [Int64] = [10, 30, 90, 270, 810]
    /// Longer than an attempt can take. If its node dies, another takes over after this.
    private static let leaseSeconds: Int64 = 60
    private static let batchSize: Int64 = 32

    let services: Services

    private var now: Int64 { services.clock.now.unixSeconds }

    func run() async throws {
        while !Task.isCancelled, try await !database.read({ try $0.duePushes(at: now, limit: 1).isEmpty }) {
            let batch = try await database.write { try lease(at: now, in: $0) }
            let results = await withTaskGroup(of: (Delivery, PushResult).self) { group in
                for delivery in batch { group.addTask { (delivery, await send(delivery)) } }
                return await group.reduce(into: []) { $0.append($1) }
            }
            try await database.write { transaction in
                for (delivery, result) in results { try record(result, of: delivery, in: transaction) }
            }
            for (delivery, result) in results {
                guard let cause = result.cause else { continue }
                services.log.warning(
                    "a push was not delivered",
                    ["service": delivery.phone.pushService, "device_id": delivery.phone.deviceID, "cause": cause])
            }
        }
    }

    /// Drops the due pushes that are no longer worth sending, and takes the others.
    private func lease(at now: Int64, in transaction: Transaction) throws -> [Delivery] {
        try transaction.duePushes(at: now, limit: Self.batchSize).compactMap { push in
            let isWanted =
                try push.message.type == PushMessage.noticeType
                || transaction.prompt(id: push.message.id)?.state == .waiting
            guard isWanted, now < push.expiresAt, push.attempts <= Self.pauses.count,
                let phone = try transaction.phone(deviceID: push.deviceID), phone.encryptedPush != nil
            else {
                try transaction.delete(push)
                return nil
            }
            try transaction.postpone(push, until: now + Self.leaseSeconds)
            return Delivery(push: push, phone: phone, appID: try transaction.instance(deviceID: push.deviceID)?.appID)
        }
    }

    private func send(_ delivery: Delivery) async -> PushResult {
        do {
            guard let address = try delivery.phone.push(tagger: services.tagger),
                let client = settings.client(id: delivery.phone.clientID),
                let gateway = settings.phone.gateways.gateway(for: address.service, clientID: client.id)
            else { return .refused("the setting phone has no entry for this service and app") }
            let push = OutgoingPush(
                id: delivery.push.id, address: address, payload: try delivery.push.message.sealed(with: address.key),
                deviceID: delivery.phone.deviceID, client: client, appID: delivery.appID,
                expiresAt: delivery.push.expiresAt)
            return try await gateway.send(push, by: services.transport, at: now)
        } catch {
            // A transport's own text may hold the URL, and with it the address.
            return .busy((error as? TransportError)?.code.rawValue ?? "\(error)", retryAfter: 0)
        }
    }

    private func record(_ result: PushResult, of delivery: Delivery, in transaction: Transaction) throws {
        if case .busy(_, let asked) = result,
            let pause = Self.pauses.dropFirst(Int(clamping: delivery.push.attempts)).first
        {
            return try transaction.postpone(delivery.push, until: now + max(pause, asked))
        }
        try transaction.delete(delivery.push)
        guard case .deadAddress(let cause) = result, try transaction.dropPushAddress(of: delivery.phone) else { return }
        try transaction.insert(
            AuditRecord(
                time: now, event: "device.push_dropped", userID: nil, clientID: delivery.phone.clientID, address: nil,
                details: JSON.Object(["device_id": delivery.phone.deviceID, "reason": cause])))
    }
}
