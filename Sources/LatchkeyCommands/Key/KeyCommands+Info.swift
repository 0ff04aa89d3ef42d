import LatchkeyCoding
import LatchkeyCrypto
import LatchkeySecurityKey

extension KeyCommands {
    static let list = Command(
        name: "list", summary: "List the security keys that are connected.", options: [KeyDevice.option, .json]
    ) { invocation in
        let named = try KeyDevice.named(in: invocation)
        try await named?.withKey { _ in }
        let devices = if let named { [named] } else { try await KeyDevice.connected() }
        invocation.report(
            JSON.Object(["keys": devices.map { JSON.Object(["device": $0.address, "name": $0.name]) }]),
            text: devices.isEmpty
                ? "No security key is connected." : Terminal.table(devices.map { [$0.address, $0.name] }))
    }

    static let info = Command(
        name: "info", summary: "Show what a security key can do.", options: [KeyDevice.option, .json]
    ) { invocation in
        let device = try await KeyDevice.chosen(in: invocation)
        let (info, attempts) = try await device.withKey {
            ($0.info, $0.info.hasPIN ? try await $0.pinAttemptsLeft() : nil)
        }
        let options = info.options.sorted { $0.key < $1.key }
        let aaguid = info.aaguid.uuidString.lowercased()
        let json = JSON.Object([
            "device": device.address, "versions": info.versions, "aaguid": aaguid, "extensions": info.extensions,
            "options": options.reduce(into: JSON.Object()) { $0[$1.key] = .bool($1.value) },
            "algorithms": info.algorithms.map(\.rawValue), "transports": info.transports,
            "pin_protocols": info.pinProtocols, "pin_set": info.hasPIN, "pin_attempts_left": attempts,
            "min_pin_length": info.minimumPINLength, "must_change_pin": info.mustChangePIN,
            "remaining_credentials": info.remainingCredentials, "firmware_version": info.firmwareVersion,
        ])
        let names: [COSEAlgorithm: String] = [.es256: "ES256", .es384: "ES384", .eddsa: "EdDSA", .rs256: "RS256"]
        let rows: KeyValuePairs<String, [String]> = [
            "Device": [device.address], "Versions": info.versions, "AAGUID": [aaguid], "Extensions": info.extensions,
            "Options": options.filter(\.value).map(\.key),
            "Algorithms": info.algorithms.map { names[$0] ?? "\($0.rawValue)" },
            "Transports": info.transports, "PIN": [pinState(info, attemptsLeft: attempts)],
            "Room": info.remainingCredentials.map { ["\($0) more discoverable credentials"] } ?? [],
        ]
        invocation.report(
            json, text: Terminal.table(rows.filter { !$1.isEmpty }.map { [$0, $1.joined(separator: ", ")] }))
    }

    private static func pinState(_ info: SecurityKey.Info, attemptsLeft: Int?) -> String {
        guard let attemptsLeft else { return info.options["clientPin"] == nil ? "not supported" : "not set" }
        guard attemptsLeft > 0 else { return "blocked; only 'latchkey key reset' helps, and it erases the key" }
        return "\(info.mustChangePIN ? "must be changed" : "set"), attempts left: \(attemptsLeft)"
    }
}
