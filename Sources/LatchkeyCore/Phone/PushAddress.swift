import LatchkeyCoding

/// Where a phone's pushes go, and the key that they are encrypted with. It never names a host.
package struct PushAddress: Sendable, JSONRepresentable {
    package enum Service: String, Sendable, CaseIterable {
        case apns
        case apnsSandbox = "apns_sandbox"
        case fcm, webhook
    }

    package let service: Service
    package let address: String
    package let key: [UInt8]

    package init(service: Service, address: String, key: [UInt8]) throws {
        // An APNs token becomes part of a URL's path.
        let isHex = service == .apns || service == .apnsSandbox
        guard (1...(isHex ? 400 : 4096)).contains(address.utf8.count),
            address.utf8.allSatisfy({ isHex ? $0.hexValue != nil : (0x21...0x7E).contains($0) })
        else { throw MalformedInput("a push address must be \(isHex ? "hexadecimal" : "visible ASCII")") }
        guard key.count == PushMessage.keyByteCount else { throw MalformedInput("a push key must have 32 bytes") }
        self.service = service
        self.address = address
        self.key = key
    }

    package init(json: JSON.Object) throws {
        guard let service = Service(rawValue: try json.require("service", .string)) else {
            throw MalformedInput("\"service\" must be apns, apns_sandbox, fcm or webhook")
        }
        try self.init(service: service, address: json.require("address", .string), key: json.require("key", .bytes))
    }

    package var json: JSON {
        JSON.Object(["service": service.rawValue, "address": address, "key": key.base64URL]).json
    }
}
