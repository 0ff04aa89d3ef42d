import LatchkeyCoding
import LatchkeyCrypto
import LatchkeyStore
import LatchkeySupport

/// A grant's ID and a serial number, under a MAC. Nothing of it is stored, and any node can make the same one again.
package struct RefreshToken: Sendable {
    package let grantID: String
    package let serial: Int64

    package func text(keyedHash: KeyedHash) -> String {
        "\(grantID)~\(serial)~" + keyedHash.hash("refresh token", grantID, String(serial)).base64URL
    }
}

extension RefreshToken {
    /// The grant's newest.
    package init(of grant: Grant) {
        self.init(grantID: grant.id, serial: grant.refreshSerial)
    }

    /// Nil unless this server made the text.
    package init?(_ text: String, keyedHash: KeyedHash) {
        let parts = text.split(atByte: "~", limit: 3)
        guard parts.count == 3, let serial = Int64(parts[1]) else { return nil }
        self.init(grantID: parts[0], serial: serial)
        guard self.text(keyedHash: keyedHash).bytes.isSameSecret(as: text.bytes) else { return nil }
    }
}

extension Grant {
    /// Callers that race get the same successor for this long.
    static let retrySeconds: Int64 = 10

    /// Whether a token with this serial is the newest, or the one before it while the newest is unused.
    package func honours(serial: Int64) -> Bool {
        serial == refreshSerial || serial == previousSerial
    }

    /// Moves on for a token that the grant honours, so that a lost reply never signs the user out.
    mutating func advance(from serial: Int64, bindingTo key: String?, at now: Int64) {
        if binding.keyThumbprint != nil {
            // A bound token does not rotate. Using it retires the unbound one that it may have replaced.
            if serial == refreshSerial { previousSerial = nil }
        } else if serial == refreshSerial || now - rotatedAt > Self.retrySeconds || key != nil {
            previousSerial = serial
            refreshSerial += 1
            rotatedAt = now
            binding.keyThumbprint = key
        }
    }
}
