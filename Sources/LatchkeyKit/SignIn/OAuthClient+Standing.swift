extension OAuthClient {
    /// Records what the server has said of this device.
    ///
    /// Only the server knows which sign-ins go with the device, so news of it is followed by a refresh of each.
    func learn(_ standing: Standing) async {
        let isBadNews = await sessions.standing.save(standing) && standing != .good
        await recheckSessions { isBadNews || (standing == .good && $0.obstacle == .suspended) }
    }

    /// The refresher records each verdict. Where none comes, the sign-in stands until its next refresh.
    func recheckSessions(where isInDoubt: (Session) -> Bool = { _ in true }) async {
        let signedIn = (try? await sessions.roster().all) ?? []
        for session in signedIn where session.refreshToken != nil && isInDoubt(session) {
            let held = session.accessTokens[Session.wholeGrant]?.value
            _ = try? await refresher.authority(sessionID: session.id, resource: nil, unwanted: held)
        }
    }
}
