import LatchkeyCoding
import LatchkeyCrypto
import LatchkeySecurityKey

// Section 6.7.
extension EmulatedKey {
    struct Sensor: Sendable {
        static let attempts = 5
        static let samples = 3

        var matches = true
        var attemptsLeft = attempts
        var fingers: [(id: [UInt8], name: String?)] = []
        var enrolling: (id: [UInt8], remaining: Int)?
    }

    mutating func matchFinger() throws {
        guard sensor.attemptsLeft > 0, pin.attemptsLeft > 0 else { throw CTAPStatus.uvBlocked }
        try requireTouch()
        sensor.attemptsLeft = sensor.matches ? Sensor.attempts : sensor.attemptsLeft - 1
        guard sensor.matches else { throw sensor.attemptsLeft == 0 ? CTAPStatus.uvBlocked : .uvInvalid }
    }

    mutating func manageFingerprints(_ request: CBOR) throws -> CBOR? {
        if request[6] == .bool(true) { return [1: 1] }
        guard try request.field(1, \.quantity) == FingerprintSubcommand.modality else {
            throw CTAPStatus.invalidParameter
        }
        let number = try UInt8(exactly: request.field(2, \.quantity))
        guard let subcommand = number.flatMap(FingerprintSubcommand.init) else { throw CTAPStatus.invalidSubcommand }
        let parameters = try request.optionalField(3, \.asMap) ?? [:]
        if subcommand.needsToken {
            let message = [FingerprintSubcommand.modality, subcommand.rawValue] + (request[3]?.encoded ?? [])
            try authorize(.manageFingerprints, proof: request[5], protocolNumber: request[4], message: message)
        }
        switch subcommand {
        case .sensorInfo:
            return [1: 1, 2: 1, 3: .quantity(Sensor.samples), 8: 32]
        case .begin:
            guard sensor.fingers.count < 5 else { throw CTAPStatus.fingerprintsFull }
            return try capture(id: Random.bytes(4), needing: Sensor.samples)
        case .captureNext:
            guard let (id, remaining) = sensor.enrolling, id == parameters[1]?.bytes else {
                throw CTAPStatus.notAllowed
            }
            return try capture(id: id, needing: remaining)
        case .cancel:
            sensor.enrolling = nil
        case .list:
            guard !sensor.fingers.isEmpty else { throw CTAPStatus.invalidOption }
            return [7: .array(sensor.fingers.map { [1: .bytes($0.id), 2: $0.name.map(CBOR.text)] })]
        case .rename:
            let (index, name) = try (finger(parameters), parameters.field(2, \.text))
            guard name.utf8.count <= 32 else { throw CTAPStatus.invalidLength }
            sensor.fingers[index].name = name
        case .remove:
            sensor.fingers.remove(at: try finger(parameters))
        }
        return nil
    }

    private func finger(_ parameters: CBOR) throws -> Int {
        let id = try parameters.field(1, \.bytes)
        guard let index = sensor.fingers.firstIndex(where: { $0.id == id }) else { throw CTAPStatus.invalidOption }
        return index
    }

    private mutating func capture(id: [UInt8], needing samples: Int) throws -> CBOR {
        try requireTouch()
        sensor.enrolling = samples > 1 ? (id, samples - 1) : nil
        if samples == 1 { sensor.fingers.append((id, nil)) }
        return [4: samples == Sensor.samples ? .bytes(id) : nil, 5: 0, 6: .quantity(samples - 1)]
    }
}
