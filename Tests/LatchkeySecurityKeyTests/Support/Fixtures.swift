import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyTesting
import Testing

@testable import LatchkeySecurityKey

typealias Code = SecurityKeyError.Code

let rpID = "example.com"
let origin = "https://example.com"
let pin = "123456"
let hash = "client data".bytes.sha256

func user(_ number: UInt8) -> CreationOptions.User {
    CreationOptions.User(id: [number], name: "user\(number)", displayName: "")
}

func credentialRequest(_ change: (inout SecurityKey.CredentialRequest) -> Void = { _ in })
    -> SecurityKey.CredentialRequest
{
    var request = SecurityKey.CredentialRequest(clientDataHash: hash, rpID: rpID, user: user(1))
    change(&request)
    return request
}

func assertionRequest(_ change: (inout SecurityKey.AssertionRequest) -> Void = { _ in }) -> SecurityKey.AssertionRequest
{
    var request = SecurityKey.AssertionRequest(clientDataHash: hash, rpID: rpID)
    change(&request)
    return request
}

/// The error that `body` must throw.
@discardableResult
func expectFailure<Value>(
    _ code: Code, at location: SourceLocation = #_sourceLocation, _ body: () async throws -> Value
)
    async -> SecurityKeyError?
{
    do {
        _ = try await body()
        Issue.record("expected \(code.rawValue), but it succeeded", sourceLocation: location)
    } catch let error as SecurityKeyError where error.code == code {
        return error
    } catch {
        Issue.record("expected \(code.rawValue), got: \(error)", sourceLocation: location)
    }
    return nil
}

/// Far quicker to compile than `#expect`.
func expectEqual<Value: Equatable>(_ actual: Value, _ expected: Value, at location: SourceLocation = #_sourceLocation) {
    if actual != expected { Issue.record("\(actual) is not \(expected)", sourceLocation: location) }
}

func present<Value>(_ value: Value?, at location: SourceLocation = #_sourceLocation) throws -> Value {
    try #require(value, sourceLocation: location)
}

/// Whether the signature is that of the credential in a registration's authenticator data.
func isSigned(_ signature: [UInt8], over message: [UInt8], byCredentialIn registration: [UInt8]) throws -> Bool {
    let cose = try present(AuthenticatorData(decoding: registration).credential).publicKey
    let scheme = try present(COSEAlgorithm(rawValue: cose.field(3, \.integer)).scheme)
    return try PublicKey(cose: cose).isValidSignature(signature, of: message, scheme: scheme)
}

extension KeyTimeLimits {
    /// No pauses, and no limit that a busy machine could overrun.
    static var unhurried: Self {
        var limits = Self()
        (limits.reply, limits.person, limits.grace, limits.pause) = (.seconds(600), .seconds(600), .seconds(600), .zero)
        return limits
    }
}

extension SecurityKey.Settings {
    static var unhurried: Self {
        var settings = Self()
        settings.limits = .unhurried
        return settings
    }
}

extension SoftwareSecurityKey {
    func transport(_ name: String) -> any SecurityKeyTransport { name == "usb" ? usb : nfc }

    func connect(over name: String = "usb") async throws -> SecurityKey {
        try await SecurityKey(transport(name).connect(), settings: .unhurried)
    }
}

extension SecurityKey {
    func makeDiscoverable(for number: UInt8, at party: String = rpID) async throws -> NewCredential {
        try await verifyPIN(pin, for: .makeCredential, rpID: party)
        return try await makeCredential(
            credentialRequest {
                ($0.user, $0.rpID) = (user(number), party)
                ($0.isDiscoverable, $0.wantsLargeBlobKey) = (true, true)
            })
    }
}
