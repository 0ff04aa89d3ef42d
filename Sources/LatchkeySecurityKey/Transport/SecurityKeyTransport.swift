/// A way to reach a security key. It moves bytes; framing, time limits and CTAP are done for it.
public protocol SecurityKeyTransport: Sendable {
    /// False where a connection covers the screen or ends when the key is lifted, as with NFC on a phone. The
    /// connection is then closed before the PIN is asked for, and opened again afterwards.
    var allowsPromptsWhileConnected: Bool { get }

    /// Opens a connection. It may wait for a key to appear, if cancelling the task ends the wait.
    func connect() async throws -> SecurityKeyConnection
}

extension SecurityKeyTransport {
    public var allowsPromptsWhileConnected: Bool { true }
}

/// An open connection of either kind.
public struct SecurityKeyConnection: Sendable {
    /// WebAuthn's name for the transport.
    let name: String
    let openChannel: @Sendable (KeyTimeLimits) async throws -> any CTAPChannel
    let close: @Sendable () async -> Void

    /// A key that speaks CTAPHID.
    public static func hid(_ connection: some HIDConnection) -> Self {
        Self(
            name: "usb", openChannel: { try await HIDChannel(connection, limits: $0) },
            close: { await connection.close() })
    }

    /// A key that speaks ISO 7816. `name` is WebAuthn's name for the transport, such as `nfc` or `smart-card`.
    public static func smartCard(_ connection: some SmartCardConnection, name: String = "nfc") -> Self {
        Self(
            name: name, openChannel: { try await CardChannel(connection, limits: $0) },
            close: { await connection.close() })
    }
}

/// Moves HID reports of 64 bytes, without a report ID. Any error is taken to mean that the key is gone.
public protocol HIDConnection: Sendable {
    /// Must work in a cancelled task too, since that is how the key is told.
    func send(_ packet: [UInt8]) async throws
    /// Nil if nothing came in time. Must work in a cancelled task too.
    func receive(within limit: Duration) async throws -> [UInt8]?
    /// Called once.
    func close() async
}

/// Moves APDUs. Any error is taken to mean that the key is gone.
public protocol SmartCardConnection: Sendable {
    /// Whether both reader and card are known to take extended lengths. If not, long commands are chained.
    var supportsExtendedLength: Bool { get }
    /// Returns the card's reply, with its two status bytes.
    func transmit(_ command: [UInt8]) async throws -> [UInt8]
    /// Whether the card is still there, without sending it anything.
    func isPresent() async -> Bool
    /// Called once.
    func close() async
}
