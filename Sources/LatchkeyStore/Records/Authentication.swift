import LatchkeyCoding

/// That a user proved who they are. Every way of signing in ends in one of these.
package struct Authentication: Sendable, Equatable, JSONRepresentable, JSONColumn {
    /// The `acr` values, weakest first.
    package enum Strength: String, Sendable, CaseIterable, Comparable {
        /// Approved on another device, which a phishing page could have relayed.
        case crossDevice = "urn:latchkey:acr:cross-device"
        case phishingResistant = "phr"
        /// Also by a key that trusted attestation shows to be bound to its hardware.
        case hardwareProtected = "phrh"

        package static func < (left: Self, right: Self) -> Bool {
            allCases.prefix { $0 != right }.contains(left)
        }
    }

    /// The `amr` values (RFC 8176).
    package enum Method: String, Sendable {
        case proofOfPossession = "pop"
        case userPresence = "user"
        case hardwareKey = "hwk"
        case softwareKey = "swk"
        /// The key verified its user, by a PIN or biometrics.
        case multipleFactors = "mfa"
    }

    package let userID: String
    package let credentialID: String
    package var methods: [Method]
    package var strength: Strength
    package let time: Int64
    /// The device that holds the credential, or on which it was used, where that is proven.
    package var deviceID: String?
    /// The browser sign-in that it came through.
    package var sessionID: String?
    /// The credential's at the time.
    package var epoch: Int64 = 0

    package init(userID: String, credentialID: String, methods: [Method], strength: Strength, time: Int64) {
        self.userID = userID
        self.credentialID = credentialID
        self.methods = methods
        self.strength = strength
        self.time = time
    }

    package init(json: JSON.Object) throws {
        guard let strength = Strength(rawValue: try json.require("acr", .string)) else {
            throw StoreError(.damaged, "a sign-in has an unknown strength")
        }
        let methods = try json.require("amr", .strings).compactMap(Method.init(rawValue:))
        try self.init(
            userID: json.require("sub", .string), credentialID: json.require("credential", .string),
            methods: methods, strength: strength, time: json.require("time", .integer))
        deviceID = try json.optional("device", .string)
        sessionID = try json.optional("session", .string)
        epoch = try json.optional("epoch", .integer) ?? 0
    }

    /// For a record that has a place of its own for the browser sign-in.
    package var withoutSession: Authentication {
        var copy = self
        copy.sessionID = nil
        return copy
    }

    package var json: JSON { object.json }

    var object: JSON.Object {
        JSON.Object([
            "sub": userID, "credential": credentialID, "amr": methods.map(\.rawValue), "acr": strength.rawValue,
            "time": time,
            "device": deviceID, "session": sessionID, "epoch": epoch == 0 ? nil : epoch,
        ])
    }
}

extension Transaction {
    /// For a stored sign-in or grant: its user, if they are enabled and its credential and device are active.
    package func user(stillSignedInBy authentication: Authentication) throws -> User? {
        try first("SELECT users.* FROM \(authentication.activeUser)")
    }

    /// The same for a sign-in that is still under way, and so has no record that an ending could delete.
    package func user(stillProvenBy authentication: Authentication) throws -> User? {
        try first("SELECT users.* FROM \(authentication.provenUser)")
    }

    package func requireStillProven(_ authentication: Authentication, orThrow refusal: any Error) throws {
        try require(.row("SELECT 1 FROM \(authentication.provenUser)"), orThrow: refusal)
    }
}

extension Authentication {
    fileprivate var activeUser: SQL {
        let device: SQL = deviceID.map { "AND EXISTS (\(usableDevice(id: $0)))" } ?? ""
        return """
            users JOIN credentials ON credentials.user_id = users.id
            WHERE users.id = \(userID) AND credentials.id = \(credentialID) AND users.disabled = 0
            AND credentials.suspension IS NULL \(device)
            """
    }

    fileprivate var provenUser: SQL {
        guard let sessionID else { return "\(activeUser) AND credentials.epoch = \(epoch)" }
        return "\(activeUser) AND EXISTS (SELECT 1 FROM sessions WHERE sessions.id = \(sessionID))"
    }

    /// Finds the device if it is active, and its user has not revoked it since this sign-in.
    func usableDevice(id: String) -> SQL {
        """
        SELECT 1 FROM devices WHERE devices.id = \(id) AND devices.revoked_at IS NULL AND devices.suspension IS NULL
        AND NOT EXISTS (
            SELECT 1 FROM device_users
            WHERE device_users.device_id = \(id) AND device_users.user_id = \(userID)
            AND (device_users.revoked_at >= \(time) OR device_users.suspension IS NOT NULL))
        """
    }
}
