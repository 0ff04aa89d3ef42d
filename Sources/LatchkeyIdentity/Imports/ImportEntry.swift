import LatchkeyCoding
import LatchkeyStore

/// One line of an import: a user, and some of their credentials.
package struct ImportEntry: Sendable {
    let profile: ImportedProfile
    let credentials: [ImportedCredential]
    /// A new user with the line's username and external ID, and nothing else yet.
    private let user: User

    package init(_ profile: ImportedProfile, credentials: [ImportedCredential], at now: Int64) throws {
        self.profile = profile
        self.credentials = credentials
        user = try User(username: profile.username, externalID: profile.externalID, origin: "import", at: now)
        guard Set(credentials.map(\.id)).count == credentials.count else {
            throw MalformedInput("the line has one credential twice")
        }
    }

    var rowCount: Int { 1 + credentials.count }

    /// Throws `MalformedInput` if it clashes with the real users or the staged ones.
    func stage(at number: Int64, in job: inout UserImport, context: ActionContext, _ transaction: Transaction) throws {
        if job.isUpdate {
            if let known = try ImportMatch.user(for: profile, described: user, in: transaction) {
                return try ImportChanges.stage(self, for: known, at: number, in: &job, context: context, transaction)
            }
            try ImportChanges.checkNotTaken(user.usernameKey, externalID: user.externalID, in: job, transaction)
        }
        try stageNewUser(at: number, in: &job, transaction)
    }

    /// It inserts first and asks why only on a clash. On PostgreSQL, reading first would conflict with sign-ins.
    private func stageNewUser(at number: Int64, in job: inout UserImport, _ transaction: Transaction) throws {
        let line = ImportLine(number, of: job)
        var owner = try profile.applied(to: user)
        var count = Int64(credentials.count)
        if try transaction.insert(owner, from: line) {
            job.users += 1
        } else if let earlier = try transaction.stagedUser(usernameKey: user.usernameKey, of: job) {
            try checkContinues(earlier)
            owner = earlier.user
            count += earlier.credentialCount
        } else {
            throw try clashOfUser(in: job, transaction)
        }
        guard count <= Credentials.maximumPerUser else {
            throw MalformedInput("the user has more than \(Credentials.maximumPerUser) credentials")
        }
        for credential in credentials {
            guard try transaction.insert(credential.record(of: owner), from: line) else {
                let other = try transaction.stagedLine(credentialID: credential.id, of: job)
                throw MalformedInput(
                    other.map { "the credential is also on line \($0)" } ?? "the credential is registered already")
            }
            job.credentials += 1
        }
    }

    private func clashOfUser(in job: UserImport, _ transaction: Transaction) throws -> MalformedInput {
        guard let externalID = user.externalID, try transaction.user(usernameKey: user.usernameKey) == nil else {
            return MalformedInput(
                "the server has a user with this username already; remove the line, or import with --update")
        }
        let other = try transaction.stagedLine(externalID: externalID, of: job)
        return MalformedInput(
            other.map { "the external ID is also on line \($0)" }
                ?? "the server has a user with this external ID already")
    }

    /// A user may come again only to add a credential. Any difference may mean two people, and one would get the
    /// other's account.
    private func checkContinues(_ earlier: StagedUser) throws {
        let first = earlier.user
        guard first.username.isSameBytes(as: user.username) else {
            throw MalformedInput(
                "the username differs from line \(earlier.line)'s only in case or form, which makes it the same")
        }
        guard !credentials.isEmpty else { throw MalformedInput("the username is also on line \(earlier.line)") }
        guard try profile.agrees(with: first) else {
            throw MalformedInput("the username is also on line \(earlier.line), with other details")
        }
    }
}
