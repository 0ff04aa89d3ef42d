import LatchkeyCoding

/// A UAF server's verdict (Application API, 3.1).
public struct UAFStatus: RawRepresentable, Sendable, Hashable {
    public let rawValue: Int

    public init(rawValue: Int) {
        self.rawValue = rawValue
    }

    public static let ok = Self(rawValue: 1200)
    /// Taken in, and not decided yet.
    public static let accepted = Self(rawValue: 1202)
    public static let badRequest = Self(rawValue: 1400)
    public static let unauthorized = Self(rawValue: 1401)
    public static let forbidden = Self(rawValue: 1403)
    public static let notFound = Self(rawValue: 1404)
    public static let requestTimeout = Self(rawValue: 1408)
    public static let unknownAAID = Self(rawValue: 1480)
    /// A client deletes its key on this status, so it is never the answer to anything less.
    public static let unknownKeyID = Self(rawValue: 1481)
    public static let channelBindingRefused = Self(rawValue: 1490)
    /// The challenge is unknown, expired or spent.
    public static let requestInvalid = Self(rawValue: 1491)
    public static let unacceptableAuthenticator = Self(rawValue: 1492)
    public static let revokedAuthenticator = Self(rawValue: 1493)
    public static let unacceptableKey = Self(rawValue: 1494)
    public static let unacceptableAlgorithm = Self(rawValue: 1495)
    public static let unacceptableAttestation = Self(rawValue: 1496)
    public static let unacceptableClientCapabilities = Self(rawValue: 1497)
    public static let unacceptableContent = Self(rawValue: 1498)
    public static let internalServerError = Self(rawValue: 1500)
}

/// What a UAF message asks for. Transaction confirmation is an authentication.
public struct UAFOperation: RawRepresentable, Sendable, Hashable {
    public let rawValue: String

    public init(rawValue: String) {
        self.rawValue = rawValue
    }

    public static let registration = Self(rawValue: "Reg")
    public static let authentication = Self(rawValue: "Auth")
    public static let deregistration = Self(rawValue: "Dereg")
}

extension JSON.Shape<UAFOperation> {
    package static var uafOperation: Self {
        Self("Reg, Auth or Dereg") { json in
            [UAFOperation.registration, .authentication, .deregistration].first { $0.rawValue == json.string }
        }
    }
}
