import LatchkeyCoding

/// One table of the FIDO Registry of Predefined Values. Schema 3 metadata has the names, and older metadata the numbers.
struct UAFRegistry: Sendable {
    static let algorithms = Self(
        counting: """
            secp256r1_ecdsa_sha256_raw secp256r1_ecdsa_sha256_der rsassa_pss_sha256_raw rsassa_pss_sha256_der \
            secp256k1_ecdsa_sha256_raw secp256k1_ecdsa_sha256_der sm2_sm3_raw rsa_emsa_pkcs1_sha256_raw \
            rsa_emsa_pkcs1_sha256_der rsassa_pss_sha384_raw rsassa_pss_sha512_raw rsassa_pkcsv15_sha256_raw \
            rsassa_pkcsv15_sha384_raw rsassa_pkcsv15_sha512_raw rsassa_pkcsv15_sha1_raw secp384r1_ecdsa_sha384_raw \
            secp521r1_ecdsa_sha512_raw ed25519_eddsa_sha512_raw ed448_eddsa_sha512_raw
            """, from: 1)
    static let keyEncodings = Self(counting: "ecc_x962_raw ecc_x962_der rsa_2048_raw rsa_2048_der cose", from: 0x100)
    static let attestationTypes = Self(counting: "basic_full basic_surrogate ecdaa attca none anonca", from: 0x3E07)
    static let userVerification = Self(
        bits: """
            presence_internal fingerprint_internal passcode_internal voiceprint_internal faceprint_internal \
            location_internal eyeprint_internal pattern_internal handprint_internal none all passcode_external \
            pattern_external
            """)
    static let keyProtection = Self(bits: "software hardware tee secure_element remote_handle")
    static let matcherProtection = Self(bits: "software tee on_chip")
    static let attachmentHint = Self(bits: "internal external wired wireless nfc bluetooth network ready wifi_direct")
    static let tcDisplay = Self(bits: "any privileged_software tee hardware remote")

    /// Presence, location, none and all.
    static let methodsWithoutIdentity: UInt32 = 0x621

    private let numbers: [String: UInt16]

    private init(counting names: String, from first: UInt16) {
        numbers = Dictionary(uniqueKeysWithValues: zip(names.split(atByte: " "), first...))
    }

    private init(bits names: String) {
        numbers = Self(counting: names, from: 0).numbers.mapValues { 1 << $0 }
    }

    var value: JSON.Shape<UInt16> {
        JSON.Shape("a number or a name of the FIDO registry") { json in
            json.string.flatMap { numbers[$0] } ?? JSON.Shape<UInt16>.unsignedNumber.read(json)
        }
    }

    var flags: JSON.Shape<UInt16> {
        JSON.Shape("a number, or a list of names of the FIDO registry") { json in
            value.read(json) ?? JSON.Shape.list(of: value).read(json)?.reduce(0, |)
        }
    }

    /// The one value of a member, or the list under its plural name.
    func values(of singular: String, in statement: JSON.Object) throws -> [UInt16] {
        try statement.optional(singular, value).map { [$0] }
            ?? statement.require(singular + "s", .filledList(of: value))
    }
}
