import LatchkeySecurityKey

#if canImport(CPCSC)
    /// Security keys on an NFC reader or in a smart card reader, through pcsc-lite.
    public struct PCSCTransport: SecurityKeyTransport {
        private static let limits = KeyTimeLimits()

        private let reader: String?
        private let usesExtendedLength: Bool

        /// Without a reader's name, it connects to the one reader that holds a card.
        ///
        /// Extended lengths save round trips, but not every reader carries them.
        public init(reader: String? = nil, usesExtendedLength: Bool = false) {
            self.reader = reader
            self.usesExtendedLength = usesExtendedLength
        }

        /// The names of the readers that hold a card. Empty if the PC/SC service is not running.
        public static func readers() async throws -> [String] {
            let session = PCSCSession(supportsExtendedLength: false)
            return try await limits.abandoning(after: limits.reply) { try await session.readersWithCards() }
        }

        public func connect() async throws -> SecurityKeyConnection {
            let readers = if let reader { [reader] } else { try await Self.readers() }
            guard let reader = readers.first, readers.count == 1 else {
                throw SecurityKeyError(.unavailable, "put one security key on a reader; \(readers.count) were found")
            }
            let session = PCSCSession(supportsExtendedLength: usesExtendedLength)
            let isContactless = try await Self.limits.abandoning(after: Self.limits.reply) {
                try await session.open(reader)
            }
            return .smartCard(session, name: isContactless ? "nfc" : "smart-card")
        }
    }
#endif
