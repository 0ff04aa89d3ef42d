extension PhoneClient {
    /// The device is in good standing while any of its accounts can use it.
    func learnStanding(from status: PhoneStatus) async {
        if !status.usernames.isEmpty {
            await client.learn(.good)
        } else if !status.suspendedUsernames.isEmpty {
            await client.learn(.suspended)
        } else if status.deviceID != nil, (try? await client.sessions.standing.load()) == .suspended {
            await client.learn(.good)
        }
    }

    /// Call it when a revocation has cost a key. The device counts as revoked once it has none left.
    func learnOfRevokedKey() async {
        guard (try? await agent.registrations().isEmpty) == true else { return }
        await client.learn(.revoked)
    }
}
