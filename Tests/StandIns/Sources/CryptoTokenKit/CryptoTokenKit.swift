import LatchkeyCoding
@_exported import StandInSupport

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// A card that is pulled out at the first command.
public final class TKSmartCard {
    package static let openSessions = Locked(0)

    public var isValid: Bool { true }

    public func beginSession() async throws -> Bool {
        Self.openSessions.withLock { $0 += 1 }
        return true
    }

    public func endSession() { Self.openSessions.withLock { $0 -= 1 } }
    public func transmit(_ request: Data) async throws -> Data { throw NSError(domain: "CryptoTokenKit", code: -2) }
}

public final class TKSmartCardSlot {
    public func makeSmartCard() -> TKSmartCard? { TKSmartCard() }
}

public final class TKSmartCardSlotManager {
    public static var `default`: TKSmartCardSlotManager? { TKSmartCardSlotManager() }

    public var slotNames: [String] { ["Reader"] }

    public func slotNamed(_ name: String) -> TKSmartCardSlot? { TKSmartCardSlot() }
}
