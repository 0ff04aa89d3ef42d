/// An API's demand for a fresher or stronger sign-in (RFC 9470).
public struct StepUp: Sendable, Equatable {
    /// The oldest sign-in that will do.
    public var maximumAge: Duration?
    /// The kinds of sign-in that will do, best first.
    public var acrValues: [String]
    /// Scopes that are needed besides those already granted.
    public var scopes: [Scope]

    public init(maximumAge: Duration? = nil, acrValues: [String] = [], scopes: [Scope] = []) {
        self.maximumAge = maximumAge
        self.acrValues = acrValues
        self.scopes = scopes
    }

    /// Reads the demand in a reply, for code that makes its own requests. Nil when there is none.
    public init?(_ response: HTTPResponse) {
        let challenge = response.challenge
        guard challenge["error"] == "insufficient_user_authentication" else { return nil }
        self.init(
            maximumAge: challenge["max_age"].flatMap { UInt32($0) }.map { .seconds($0) },
            acrValues: challenge["acr_values"]?.split(atByte: " ") ?? [],
            scopes: [Scope](spaceSeparated: challenge["scope"] ?? ""))
    }

    /// A provider may ignore `acr_values` and withhold scopes. The age is among the ID token's own checks.
    func isMet(by session: Session) -> Bool {
        (acrValues.isEmpty || acrValues.containsSameBytes(as: session.claims["acr"]?.string ?? ""))
            && scopes.allSatisfy(session.scopes.contains)
    }

    var error: LatchkeyError {
        var error = LatchkeyError(.stepUpRequired, "the server asks for a fresher or stronger sign-in")
        error.stepUp = self
        return error
    }
}

extension Account {
    /// Signs the same user in again, as an API demands.
    ///
    /// If anybody else signs in, or the new sign-in falls short of the demand, it throws and nothing changes.
    @discardableResult
    public func stepUp(_ demand: StepUp, using method: SignInMethod) async throws -> Account {
        guard let session = try await client.sessions.load(), session.id == snapshot.id else {
            throw LatchkeyError(.signedOut, "this account is signed out")
        }
        guard let subject else {
            throw LatchkeyError(.unsupported, "a step-up needs the scope openid, to tell that the user is the same")
        }
        // Providers often leave these two out of the scopes that they report.
        let wanted = session.scopes + demand.scopes + [.openID] + (session.refreshToken == nil ? [] : [.offlineAccess])
        let scopes = wanted.reduce(into: [Scope]()) { if !$0.contains($1) { $0.append($1) } }
        let options = SignInOptions(
            resources: session.resources, maximumAge: demand.maximumAge, acrValues: demand.acrValues)
        return try await SignInAttempt(client: client, scopes: scopes, options: options).run(
            method, stepUp: (subject, demand))
    }
}
