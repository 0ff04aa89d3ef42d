import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyTesting
import Testing

@testable import LatchkeySecurityKey

/// Answers a client's prompts from a list, and records them.
final class Person: Sendable {
    private let answers: Locked<[String]>
    private let record = Locked<[String]>([])

    init(_ answers: String...) {
        self.answers = Locked(answers)
    }

    var events: [String] { record.withLock { $0 } }

    func note(_ event: String) { record.withLock { $0.append(event) } }

    func client(_ transport: any SecurityKeyTransport, setsPIN: Bool = false) -> SecurityKeyClient {
        let newPIN: @Sendable (KeyPrompts.PINRequest) -> String? = { self.answer("new \($0.minimumLength)") }
        let prompts = KeyPrompts(
            pin: { self.answer("\($0.isRetry ? "again" : "pin") \($0.attemptsLeft ?? -1)") },
            newPIN: setsPIN ? newPIN : nil, touch: { self.note("touch") },
            account: { users in self.answer(users.map(\.name).joined(separator: " ")).flatMap { Int($0) } })
        var client = SecurityKeyClient(transport: transport, prompts: prompts)
        client.limits = .unhurried
        return client
    }

    private func answer(_ question: String) -> String? {
        note(question)
        return answers.withLock { $0.isEmpty ? nil : $0.removeFirst() }
    }
}

func creationOptions(_ extensions: String = "{}", _ change: (inout CreationOptions) -> Void = { _ in }) throws
    -> CreationOptions
{
    var options = CreationOptions(rpID: rpID, rpName: "Example", user: user(1), challenge: Random.bytes(32))
    options.extensions = try JSON.Object(parsing: extensions.bytes)
    change(&options)
    return options
}

func requestOptions(_ extensions: String = "{}", allowing ids: [[UInt8]] = [], _ verification: Requirement = .required)
    throws -> RequestOptions
{
    var options = RequestOptions(rpID: rpID, challenge: Random.bytes(32))
    options.extensions = try JSON.Object(parsing: extensions.bytes)
    options.allowCredentials = ids.map { CredentialDescriptor(id: $0) }
    options.userVerification = verification
    return options
}

extension SoftwareSecurityKey {
    /// For tests that are not about the prompts.
    var client: SecurityKeyClient {
        var client = SecurityKeyClient(transport: usb, prompts: KeyPrompts(pin: { _ in pin }))
        client.limits = .unhurried
        return client
    }
}

extension RegistrationResponse {
    func member(_ name: CBOR) throws -> CBOR { try present(CBOR(decoding: attestationObject)[name]) }
    func data() throws -> AuthenticatorData { try AuthenticatorData(decoding: present(member("authData").bytes)) }
}
