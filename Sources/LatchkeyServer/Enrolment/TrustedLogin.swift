/// In-band registration: the operator's existing login vouches for a user with a JWT.
struct TrustedLogin: Flow {
    private static let used = EnrolmentAuthority.refusal("used", "the JWT has been used already")

    let services: Services

    /// Nil when the token does not claim to be from a trusted issuer.
    func authority(for token: String, at now: Int64) async throws -> EnrolmentAuthority? {
        guard let jwt = try? UnverifiedJWT(token), let claimed = jwt.unverifiedClaims["iss"]?.string,
            let issuer = settings.trustedIssuers.first(where: { $0.issuer.isSameBytes(as: claimed) })
        else { return nil }
        do {
            guard let claims = try await services.foreignKeys.claims(of: jwt, from: issuer.keys) else {
                throw MalformedInput("the JWT is not signed by its issuer")
            }
            guard try claims.require("aud", .oneOrMoreStrings).containsSameBytes(as: services.issuer) else {
                throw MalformedInput("the JWT's aud must be \(services.issuer)")
            }
            return try await authority(from: issuer, claims: claims, at: now)
        } catch let error as MalformedInput {
            throw EnrolmentAuthority.refusal("invalid", error.reason)
        }
    }

    private func authority(from issuer: TrustedIssuer, claims: JSON.Object, at now: Int64) async throws
        -> EnrolmentAuthority
    {
        let subject = try User.checkedExternalID(claims.require("sub", .string))
        // Not by the token's text: anyone can turn an ECDSA signature into a second valid one.
        let id = try claims.optional("jti", .string) ?? claims.jsonText
        let fingerprint = services.tagger.tag("trusted jwt", issuer.issuer, subject, id)
        let once = Proof(
            singleUse: SingleUse("trusted jwt", issuer.issuer, id, expiresAt: try claims.shortLivedExpiry(at: now)),
            ifReplayed: Self.used)
        // Names and e-mail addresses play no part in finding the user: another origin may have given them to someone else.
        let existing = try await database.read { transaction in
            guard try !transaction.isSpent(once.singleUse) else { throw Self.used }
            return try issuer.subjectIsExternalID
                ? transaction.user(externalID: subject) : transaction.user(origin: issuer.issuer, subject: subject)
        }
        guard existing?.isDisabled != true else {
            throw EnrolmentAuthority.refusal("disabled", "the account is disabled")
        }
        let user: User
        if let existing {
            user = existing
        } else {
            user = try await newUser(
                id: fingerprint.prefix(16).hex, subject: subject, claims: claims, issuer: issuer, at: now)
        }
        return EnrolmentAuthority(
            user: user, isNewUser: existing == nil, basis: "trusted_issuer", fingerprint: fingerprint.base64URL,
            spend: once.spend)
    }

    private func newUser(id: String, subject: String, claims: JSON.Object, issuer: TrustedIssuer, at now: Int64)
        async throws -> User
    {
        guard issuer.createsUsers else {
            throw Refusal(403, "unknown_user", "no user has this subject, and the issuer's create_users is off")
        }
        var user = try User(
            id: id, username: claims.optional("preferred_username", .string) ?? subject,
            displayName: claims.optional("name", .string),
            email: claims.optional("email", .string), externalID: issuer.subjectIsExternalID ? subject : nil,
            origin: issuer.issuer, at: now)
        user.originSubject = subject
        // Checked again when the user is stored. Saying so now spares the person a passkey that leads nowhere.
        let key = user.usernameKey
        guard try await database.read({ try $0.user(usernameKey: key) }) == nil else {
            throw Refusal(409, "username_taken", "another user has this username; send another as preferred_username")
        }
        return user
    }
}
