import LatchkeyCoding

// Cutting allow lists and exclude lists to what a key takes in one message.
extension SecurityKey {
    /// The bytes of a descriptor around its ID, at most.
    private static let descriptorOverhead = 24
    /// Room kept in a message for what is added after the list is cut, such as hmac-secret's input.
    private static let reserve = 256

    /// The list itself if one message holds it; otherwise the first of it that the key has, or nothing.
    /// `request` is the message without the list.
    func fit(_ ids: [[UInt8]], rpID: String, besides request: CBOR) async throws -> [[UInt8]] {
        let usable = usable(ids)
        if info.speaksCTAP2, batches(of: usable, reserving: request.encoded.count).count <= 1 { return usable }
        return try await search(usable, rpID: rpID).map { [$0] } ?? []
    }

    /// The first of these credentials that the key has, found without a touch.
    func firstKnown(of ids: [[UInt8]], rpID: String) async throws -> [UInt8]? {
        try await takingTurn { try await search(usable(ids), rpID: rpID) }
    }

    /// A key makes no ID longer than it says, so a longer one is another key's.
    private func usable(_ ids: [[UInt8]]) -> [[UInt8]] {
        let longest = min(info.maximumCredentialIDLength, info.maximumMessageSize - Self.reserve)
        var seen = Set<[UInt8]>()
        return ids.filter { !$0.isEmpty && $0.count <= longest && seen.insert($0).inserted }
    }

    private func batches(of ids: [[UInt8]], reserving used: Int) -> [[[UInt8]]] {
        var batches: [[[UInt8]]] = []
        var room = 0
        for id in ids {
            let size = id.count + Self.descriptorOverhead
            if size > room || batches.last?.count == info.maximumListCount {
                batches.append([])
                room = info.maximumMessageSize - Self.reserve - used
            }
            batches[batches.count - 1].append(id)
            room -= size
        }
        return batches
    }

    private func search(_ ids: [[UInt8]], rpID: String) async throws -> [UInt8]? {
        guard info.speaksCTAP2 else { return try await searchInU2F(ids, rpID: rpID) }
        // No server ever issues this hash, so the silent signatures are worth nothing.
        var probe = AssertionRequest(clientDataHash: [UInt8](repeating: 0, count: 32), rpID: rpID)
        probe.requiresTouch = false
        let token = token(for: .getAssertion, rpID: rpID)
        for batch in batches(of: ids, reserving: rpID.utf8.count) {
            probe.allowed = batch
            do {
                let reply = try await send(.getAssertion, probe.parameters(for: info, token: token))
                return try Assertion(reply, allowed: batch).credentialID
            } catch let error as SecurityKeyError where error.has(.noCredentials, .invalidCredential) {
                continue
            }
        }
        return nil
    }
}
