import LatchkeyCoding
import LatchkeySecurityKey

/// A security key in memory, for tests. It protects nothing, and attests only to itself.
///
///     let key = try SoftwareSecurityKey(pin: "123456")
///     let client = SecurityKeyClient(transport: key.usb, prompts: KeyPrompts(pin: { _ in "123456" }))
public final class SoftwareSecurityKey: Sendable {
    /// The kind of key to play. More may be added.
    public struct Model: Sendable, Hashable {
        package let name: String

        /// CTAP 2.1 and U2F, with both PIN protocols and every extension.
        public static let ctap21 = Self(name: "ctap2.1")
        /// `ctap21` with a fingerprint sensor.
        public static let fingerprint = Self(name: "fingerprint")
        /// CTAP 2.0 and U2F, with PIN protocol 1, hmac-secret, credProtect and the preview of credential management.
        public static let ctap20 = Self(name: "ctap2.0")
        /// U2F alone.
        public static let u2f = Self(name: "u2f")

        package static let all = [ctap21, fingerprint, ctap20, u2f]
    }

    private struct Shared {
        var key: EmulatedKey
        var touchesItself = true
        var isTouched = false
        var removals = 0
    }

    let model: Model
    private let shared: Locked<Shared>

    /// A key with no credentials, and with this PIN if one is given.
    public init(model: Model = .ctap21, pin: String? = nil) throws {
        var key = try EmulatedKey(model: model)
        key.pin.stored = pin.map { ($0.unicodeScalars.count, PIN($0).hash) }
        self.model = model
        shared = Locked(Shared(key: key))
    }

    /// The key as if it were plugged in.
    public var usb: some SecurityKeyTransport {
        InMemoryTransport(allowsPromptsWhileConnected: true) { .hid(InMemoryHIDConnection(self)) }
    }

    /// The key as if it were held to a phone: each connection is one tap, during which no PIN can be asked for.
    public var nfc: some SecurityKeyTransport {
        InMemoryTransport(allowsPromptsWhileConnected: false) { .smartCard(InMemoryCardConnection(self)) }
    }

    /// True at first. When false, a request that needs a touch waits for `touch()`.
    public var touchesItself: Bool {
        get { shared.withLock { $0.touchesItself } }
        set { shared.withLock { $0.touchesItself = newValue } }
    }

    /// True at first. When false, no finger matches.
    public var recognisesFinger: Bool {
        get { shared.withLock { $0.key.sensor.matches } }
        set { shared.withLock { $0.key.sensor.matches = newValue } }
    }

    /// Touches the key for the request that waits, or else for the next one.
    public func touch() {
        shared.withLock { $0.isTouched = true }
    }

    /// Breaks every connection in memory, and loses what a key loses without power. It can be connected again at once.
    public func pullAway() {
        shared.withLock {
            $0.removals += 1
            $0.isTouched = false
            $0.key.losePower()
        }
    }

    var removals: Int { shared.withLock { $0.removals } }

    /// A status byte and its CBOR, or nil while the key waits for a touch.
    ///
    /// A key that touches itself does so once it `hasAsked`, so that clients see it wait.
    package func respond(toCTAP request: [UInt8], hasAsked: Bool = true) -> [UInt8]? {
        attempt(hasAsked: hasAsked) { try $0.respond(toCTAP: request) }
    }

    func respond(toU2F command: APDU) -> APDU.Reply {
        attempt(hasAsked: true) { try $0.respond(toU2F: command) }
            ?? APDU.Reply(status: APDU.Status.conditionsNotSatisfied)
    }

    /// Works on a copy, so that a request which stops for a touch leaves no trace and can simply be run again.
    private func attempt<Reply>(hasAsked: Bool, _ request: (inout EmulatedKey) throws -> Reply) -> Reply? {
        shared.withLock { shared in
            var key = shared.key
            key.isTouched = shared.isTouched || (shared.touchesItself && hasAsked)
            key.usedTouch = false
            guard let reply = try? request(&key) else { return nil }
            shared.key = key
            if key.usedTouch { shared.isTouched = false }
            return reply
        }
    }
}
