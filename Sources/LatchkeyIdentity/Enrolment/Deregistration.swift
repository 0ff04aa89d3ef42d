import LatchkeyCore
import LatchkeyStore

/// Removing UAF keys, which that protocol does under the same authorities as adding them.
package enum Deregistration {
    /// The user has none of the chosen keys with this client.
    package struct NoSuchKey: Error {}

    /// Removes those of the user's keys that the caller's client enrolled and that `isChosen`, and returns their names.
    package static func removeKeys(
        where isChosen: @escaping @Sendable (UAFKeyName) -> Bool, under authority: EnrolmentAuthority,
        mayRemoveLast: Bool, as caller: some Sender, in database: any Database
    ) async throws -> [UAFKeyName] {
        switch authority.source.kind {
        case .recoveryCode: throw EnrolmentError.canOnlyAdd
        case .staffInvitation, .ownInvitation, .signUp, .trustedIssuer, .recentSignIn: break
        }
        return try await database.commit(as: caller) { commit in
            let names = try removeKeys(where: isChosen, under: authority, in: commit)
            guard !names.isEmpty else { throw NoSuchKey() }
            try Credentials.requireWayIn(for: authority.user.id, unlessConfirmed: mayRemoveLast, in: commit.transaction)
            return names
        }
    }

    private static func removeKeys(
        where isChosen: (UAFKeyName) -> Bool, under authority: EnrolmentAuthority, in commit: Commit<some Sender>
    ) throws -> [UAFKeyName] {
        // A sign-in must still hold. Any other authority is spent only by a registration.
        if case .recentSignIn(let holder) = authority.source {
            try holder.requireStillSignedIn(at: commit.now, in: commit.transaction)
        }
        let keys = try commit.transaction.credentials(userID: authority.user.id).uafKeys.filter {
            $0.details.binding.clientID == commit.caller.clientID && isChosen($0.details.name)
        }
        for key in keys {
            try Credentials.remove(
                id: key.credential.id, userID: authority.user.id, by: .authority(authority.source.kind),
                context: commit.context, in: commit.transaction)
        }
        return keys.map(\.details.name)
    }

    /// An authenticator holds one key for an account, so a phone's earlier key of the same model no longer exists.
    package static func removeKeys(replacedBy new: [UAFCredential], on deviceID: String, in commit: Commit<some Sender>)
        throws
    {
        guard let userID = new.first?.credential.userID else { return }
        let newIDs = new.map(\.credential.id)
        let models = new.map(\.details.name.aaid)
        for old in try Phones.keys(of: userID, on: deviceID, in: commit.transaction)
        where !newIDs.contains(old.credential.id) && models.contains(old.details.name.aaid) {
            try Credentials.remove(
                id: old.credential.id, userID: userID, by: .replacement, context: commit.context, in: commit.transaction
            )
        }
    }
}
