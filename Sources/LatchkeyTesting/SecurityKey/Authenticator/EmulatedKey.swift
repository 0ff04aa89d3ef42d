import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeySecurityKey

/// Everything that the software key knows, as a value. Its extensions are the commands of CTAP 2.1, section 6.
struct EmulatedKey: Sendable {
    /// The request can go on only once the key is touched.
    struct NeedsTouch: Error {}

    struct Credential: Sendable {
        let id = Random.bytes(48)
        let rpIDHash: [UInt8]
        let privateKey: PrivateKey
        var algorithm = COSEAlgorithm.es256
        /// Only a discoverable credential has these two.
        var rpID: String?
        var user: CreationOptions.User?
        var protection = 1
        var secrets: (verified: [UInt8], unverified: [UInt8])?
        var blob: [UInt8] = []
        var largeBlobKey: [UInt8]?

        var publicKey: CBOR { privateKey.publicKey.cose(algorithm: algorithm) }

        func signature(of message: [UInt8]) throws -> [UInt8] {
            guard let scheme = algorithm.scheme else { throw CTAPStatus.unsupportedAlgorithm }
            return try privateKey.signature(of: message, scheme: scheme)
        }
    }

    /// The replies that an enumeration still owes. Any other command ends it.
    struct Series: Sendable {
        let command: CTAPCommand
        var subcommand: CredentialSubcommand?
        var replies: ArraySlice<CBOR>
    }

    static let aaguid = "Latchkey softkey".bytes
    static let maximumMessageSize = 2048
    static let maximumListCount = 8
    static let discoverableCapacity = 100

    let model: SoftwareSecurityKey.Model
    /// Oldest first.
    var credentials: [Credential] = []
    var signCount: UInt32 = 0
    var pin: PINState
    var sensor = Sensor()
    var settings = Settings()
    var largeBlobs = LargeBlobStore()
    var series: Series?
    var isTouched = false
    var usedTouch = false

    init(model: SoftwareSecurityKey.Model) throws {
        self.model = model
        pin = try PINState()
    }

    var speaksCTAP21: Bool { model == .ctap21 || model == .fingerprint }
    var isProtected: Bool { pin.stored != nil || !sensor.fingers.isEmpty }
    var discoverable: [Credential] { credentials.filter { $0.user != nil } }

    mutating func losePower() {
        (pin.token, pin.mismatches, series, sensor.enrolling, largeBlobs.incoming) = (nil, 0, nil, nil, nil)
    }

    mutating func requireTouch() throws {
        guard isTouched else { throw NeedsTouch() }
        usedTouch = true
    }

    mutating func nextSignCount() -> UInt32 {
        signCount &+= 1
        return signCount
    }

    /// Throws only `NeedsTouch`.
    mutating func respond(toCTAP request: [UInt8]) throws -> [UInt8] {
        do {
            return try [CTAPStatus.success.byte] + (run(request)?.encoded ?? [])
        } catch let status as CTAPStatus {
            return [status.byte]
        } catch let error as CTAPFieldError {
            return [(error.isMissing ? CTAPStatus.missingParameter : .unexpectedType).byte]
        } catch let error where !(error is NeedsTouch) {
            return [CTAPStatus.invalidParameter.byte]
        }
    }

    private mutating func run(_ request: [UInt8]) throws -> CBOR? {
        let owed = series.take()
        guard let first = request.first else { throw CTAPStatus.invalidLength }
        guard request.count <= Self.maximumMessageSize else { throw CTAPStatus.requestTooLarge }
        guard let command = CTAPCommand(rawValue: first) else { throw CTAPStatus.invalidCommand }
        let decoded = request.count == 1 ? [:] : try? CBOR(decoding: Array(request.dropFirst()))
        // Strict, so that a client which is not canonical fails its tests.
        guard let decoded, request.count == 1 || decoded.encoded[...] == request.dropFirst() else {
            throw CTAPStatus.invalidCBOR
        }
        guard let parameters = decoded.asMap else { throw CTAPStatus.unexpectedType }
        switch command {
        case .getInfo: return info
        case .makeCredential: return try makeCredential(parameters)
        case .getAssertion: return try getAssertion(parameters)
        case .getNextAssertion: return try next(of: owed, command: .getAssertion)
        case .clientPIN: return try clientPIN(parameters)
        case .credentialManagement where speaksCTAP21, .credentialManagementPreview:
            return try manageCredentials(parameters, owed: owed)
        // libfido2 uses the preview's number whatever the key says.
        case .bioEnrollment where model == .fingerprint, .bioEnrollmentPreview where model == .fingerprint:
            return try manageFingerprints(parameters)
        case .largeBlobs where speaksCTAP21: return try accessLargeBlobs(parameters)
        case .config where speaksCTAP21: try configure(parameters)
        case .selection where speaksCTAP21: try requireTouch()
        case .reset:
            try requireTouch()
            let matches = sensor.matches
            self = try EmulatedKey(model: model)
            (usedTouch, sensor.matches) = (true, matches)
        default: throw CTAPStatus.invalidCommand
        }
        return nil
    }

    mutating func next(of owed: Series?, command: CTAPCommand, subcommand: CredentialSubcommand? = nil) throws -> CBOR {
        guard var owed, owed.command == command, owed.subcommand == subcommand, let reply = owed.replies.popFirst()
        else {
            throw CTAPStatus.notAllowed
        }
        series = owed
        return reply
    }

    /// Returns the first reply with the total under `totalKey`, and owes the rest.
    mutating func begin(_ owed: Series, totalKey: CBOR?) throws -> CBOR {
        var owed = owed
        let total = owed.replies.count
        guard var first = owed.replies.popFirst()?.map else { throw CTAPStatus.noCredentials }
        if let totalKey { first[totalKey] = .quantity(total) }
        series = owed
        return .map(first)
    }
}
