import LatchkeyCoding
import LatchkeyCore

/// Passes news of passkeys to the device's password managers, as WebAuthn's signal methods do.
///
/// A manager may delete what it is told is gone. A server on the wrong database knows no passkey at all, so only what
/// the server says that it has removed or refused is reported, and never a failed sign-in.
package protocol PasskeyReporter: Sendable {
    func report(_ news: PasskeyNews, rpID: String) async throws
}

package enum PasskeyNews: Sendable, Equatable {
    case removed(credentialID: [UInt8])
    case accountDeleted(userHandle: [UInt8])
    case renamed(userHandle: [UInt8], name: String)

    /// Nil for an ID that cannot be a passkey's.
    static func removal(of id: String) -> PasskeyNews? {
        (try? [UInt8](base64URL: id)).map { .removed(credentialID: $0) }
    }
}

extension Provider {
    func report(_ news: [PasskeyNews]) async throws {
        guard let passkeyReporter, !news.isEmpty else { return }
        guard let setup = try await transport.appSetup(.init(clientID: clientID), issuer: issuer.text) else {
            throw LatchkeyError(.unsupported, "the server does not say which RP ID its passkeys have")
        }
        for each in news { try await passkeyReporter.report(each, rpID: setup.relyingPartyID) }
    }

    /// After a change that stands whether or not a password manager hears of it.
    func mention(_ news: PasskeyNews?) async {
        guard let news else { return }
        try? await report([news])
    }
}
