import LatchkeyKit
import LatchkeyModels

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// A phone and its server in memory, for previews and unit tests. It touches no network, Keychain or sensor.
///
///     let client = InMemoryClient(.signedIn)
///     client.requestApproval("Pay Müller GmbH")
///     let latchkey = LatchkeyModel(client)
///
/// It has one user. Its `Account` is the SDK's own, and sends its requests to `api`.
@MainActor
public final class InMemoryClient {
    /// Where the device stands. More may be added.
    public struct Situation: Sendable, Hashable {
        private let name: String

        public static let notEnrolled = Self(name: "not enrolled")
        /// Enrolled, with nobody signed in.
        public static let signedOut = Self(name: "signed out")
        public static let signedIn = Self(name: "signed in")
        public static let suspended = Self(name: "suspended")
        public static let revoked = Self(name: "revoked")
    }

    public let username: String
    public let clock: any WallClock
    /// Set it at any time, and whoever observes the state is told.
    public var situation: Situation {
        didSet { if situation != oldValue { situationDidChange() } }
    }
    /// While it is true, whatever needs the server throws `TransportError`.
    public var isOffline = false
    /// While it is false, changing a device or resetting the PIN demands a step-up. A sign-in sets it.
    public var isSignInRecent = true
    /// The user's PIN. With nil, Face ID recognises the user each time, and no PIN is asked for.
    public var pin: String?
    /// Wrong PINs count it down. At 0 the PIN is locked, and the user has to enrol again.
    public var pinAttemptsLeft = InMemoryClient.pinAttempts
    /// Whether an enrolment asks for a new PIN.
    public var enrolsWithPIN = false
    /// What asks for the PIN. `LatchkeyModel` sets it to its own.
    public var prompts = UAFPrompts()
    /// Answers what the app sends with `Account.send`.
    public var api: @MainActor (HTTPRequest) async throws -> HTTPResponse = { _ in HTTPResponse(status: 404) }
    /// The last that the app has set.
    public internal(set) var pushDestination: PushDestination?

    var requests: [Request] = [] {
        didSet { changes.announce() }
    }
    var devices = DeviceRecords()
    let changes = Changes()
    var provider: Provider?
    /// The account holds its provider, which therefore must not hold this.
    var accountTask: Task<Account, any Error>?

    /// A release build that calls it gets a warning, since this client lets anybody in.
    #if !DEBUG
        @available(*, deprecated, message: "it lets anybody in, so keep it inside #if DEBUG")
    #endif
    public init(
        _ situation: Situation = .signedIn, username: String = "ada", pin: String? = nil,
        clock: any WallClock = SystemClock()
    ) {
        self.situation = situation
        self.username = username
        self.pin = pin
        self.clock = clock
    }

    /// Gives the user another device, and returns its ID. Without one, this device is their last way in.
    @discardableResult
    public func addDevice(named name: String, isSuspended: Bool = false) -> String {
        devices.add(named: name, isSuspended: isSuspended)
    }

    var isEnrolled: Bool { ![.notEnrolled, .revoked].contains(situation) }

    var isPINLocked: Bool { pin != nil && pinAttemptsLeft <= 0 }

    func requireNetwork() throws {
        if isOffline { throw TransportError(.unreachable, "the in-memory client is offline") }
    }

    /// Throws what the SDK does when this device cannot sign or ask.
    func requireWorkingDevice() throws {
        try requireNetwork()
        if situation == .suspended { throw LatchkeyError(.suspended, "this device is suspended") }
        guard isEnrolled else { throw LatchkeyError(.enrolmentRequired, "this device is not enrolled") }
    }

    private func situationDidChange() {
        if situation != .signedIn { provider?.endSignIn() }
        changes.announce()
    }
}

extension LatchkeyModel {
    /// A model for previews and tests, whose PIN pad answers the client.
    public convenience init(_ client: InMemoryClient) {
        self.init { _ in client }
        client.prompts = prompts.forKey
    }
}
