import LatchkeyCore

/// Removing UAF keys, which that protocol does under the same authorities as adding them.
package enum Deregistration {
    private static func requireAllowed(by authority: EnrolmentAuthority) throws {
        switch authority.source {
        case .invitation(let invitation) where invitation.reason == .recoveryCode: throw EnrolmentError.canOnlyAdd
        case .invitation, .signUp, .trustedIssuer, .recentSignIn: break
        }
    }

    /// Removes those of the user's keys that the caller's client enrolled and that `isChosen`, and returns their names.
    package static func removeKeys(
        where isChosen: (UAFKeyName) -> Bool, under authority: EnrolmentAuthority, in commit: Commit<some Sender>
    ) throws -> [UAFKeyName] {
        try requireAllowed(by: authority)
        // Any other authority is spent only by a registration.
        if case .recentSignIn(let holder) = authority.source {
            try holder.requireStillSignedIn(at: commit.now, in: commit.transaction)
        }
        let keys = try commit.transaction.credentials(userID: authority.user.id).uafKeys.filter {
            $0.details.binding.clientID == commit.caller.clientID && isChosen($0.details.name)
        }
        for key in keys {
            try Credentials.remove(
                id: key.credential.id, userID: authority.user.id, by: .authority(authority.source.name),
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
