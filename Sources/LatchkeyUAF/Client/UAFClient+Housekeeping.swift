import LatchkeyCore

extension UAFClient {
    /// After these the server may hold the key. 1491 is also its answer when a reply was lost and the app sent again.
    private static let undecided: [UAFStatus] = [.accepted, .requestTimeout, .requestInvalid, .internalServerError]

    /// Tells the client how the server took a response, so that it can confirm or delete keys.
    ///
    /// Success confirms a pending key, and a refused registration deletes its key. 1481 deletes nothing, since a
    /// server on the wrong database says that of every key; this client then tries the account's other keys first.
    /// A message that this client did not produce changes nothing, so no caller can forge one.
    public func notifyUAFResult(_ status: UAFStatus, for response: UAFMessage) async throws {
        try await UAFError.catching {
            guard !Self.undecided.contains(status), let entry = try await unsettled.entry(for: response) else { return }
            if status == .unknownKeyID {
                // Of several keys, the status does not say which one is unknown.
                if entry.keys.count == 1 { unknownKeyIDs.withLock { $0.formUnion(entry.keys.map(\.keyID)) } }
                return
            }
            let refusedRegistration = entry.operation == .registration && (1400..<1500).contains(status.rawValue)
            guard status == .ok || refusedRegistration else { return }
            try await settle(entry.keys, appID: entry.appID, keeping: status == .ok)
            try await unsettled.remove(response)
        }
    }

    func settle(_ keys: [UAFKeyName], appID: String, keeping: Bool) async throws {
        for authenticator in authenticators {
            let aaid = try await authenticator.info().traits.aaid
            for key in keys where key.aaid == aaid {
                if keeping {
                    try await authenticator.confirm(appID: appID, keyID: key.keyID)
                } else {
                    try await authenticator.deregister(appID: appID, keyID: key.keyID)
                }
            }
        }
    }
}
