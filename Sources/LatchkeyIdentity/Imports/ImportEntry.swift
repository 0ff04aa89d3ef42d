import LatchkeyCoding
import LatchkeyStore

/// One line of an import: a user, and some of their credentials.
package struct ImportEntry: Sendable {
    private var user: User
    private let credentials: [ImportedCredential]
    /// Nil leaves a later line of the same user free not to repeat it.
    private let isDisabled: Bool?

    package init(user: User, isDisabled: Bool?, credentials: [ImportedCredential]) throws {
        self.user = user
        self.user.isDisabled = isDisabled ?? false
        self.isDisabled = isDisabled
        self.credentials = credentials
        guard Set(credentials.map(\.id)).count == credentials.count else {
            throw MalformedInput("the line has one credential twice")
        }
    }

    /// Checks the entry against the real users and the waiting ones, then adds it to the latter.
    func stage(at line: Int64, in state: inout UserImport, _ transaction: Transaction) throws {
        let earlier = try transaction.stagedUser(importID: state.id, usernameKey: user.usernameKey)
        if let earlier { try checkContinues(earlier) } else { try checkIsNew(importID: state.id, transaction) }
        let count = (earlier?.credentialCount ?? 0) + Int64(credentials.count)
        guard count <= Credentials.maximumPerUser else {
            throw MalformedInput("the user has more than \(Credentials.maximumPerUser) credentials")
        }
        for id in credentials.map(\.id) {
            guard try transaction.credential(id: id) == nil else {
                throw MalformedInput("the credential is registered already")
            }
            if let other = try transaction.stagedLine(importID: state.id, credentialID: id) {
                throw MalformedInput("the credential is also on line \(other)")
            }
        }
        let owner = earlier?.user ?? user
        try transaction.stage(owner, credentialCount: count, importID: state.id, line: line)
        for credential in credentials {
            try transaction.stage(credential.record(of: owner), importID: state.id, line: line)
        }
        state.users += earlier == nil ? 1 : 0
        state.credentials += Int64(credentials.count)
    }

    private func checkIsNew(importID: String, _ transaction: Transaction) throws {
        guard try transaction.user(usernameKey: user.usernameKey) == nil else {
            throw MalformedInput("the server has a user with this username already")
        }
        guard let externalID = user.externalID else { return }
        guard try transaction.user(externalID: externalID) == nil else {
            throw MalformedInput("the server has a user with this external ID already")
        }
        if let other = try transaction.stagedLine(importID: importID, externalID: externalID) {
            throw MalformedInput("the external ID is also on line \(other)")
        }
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
        let texts = [
            (user.displayName, first.displayName), (user.email, first.email), (user.externalID, first.externalID),
        ]
        let hasOtherText = texts.contains { given, earlier in given?.isSameBytes(as: earlier ?? "") == false }
        let hasOtherState = if let isDisabled { isDisabled != first.isDisabled } else { false }
        guard !hasOtherText, !hasOtherState else {
            throw MalformedInput("the username is also on line \(earlier.line), with other details")
        }
    }
}
