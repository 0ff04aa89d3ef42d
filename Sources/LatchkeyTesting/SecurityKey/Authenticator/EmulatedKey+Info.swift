import LatchkeyCoding
import LatchkeyCrypto
import LatchkeySecurityKey

extension EmulatedKey {
    static let algorithms: [COSEAlgorithm] = [.es256, .eddsa, .rs256]

    var extensionNames: [String] {
        ["credProtect", "hmac-secret"] + (speaksCTAP21 ? ["credBlob", "largeBlobKey", "minPinLength"] : [])
    }

    /// Section 6.4.
    var info: CBOR {
        let versions =
            (settings.alwaysVerifies ? [] : ["U2F_V2"]) + ["FIDO_2_0", speaksCTAP21 ? "FIDO_2_1" : "FIDO_2_1_PRE"]
        var options = ["rk": true, "up": true, "plat": false, "clientPin": pin.stored != nil]
        var info: [CBOR: CBOR] = [
            1: .array(versions.map(CBOR.text)), 2: .array(extensionNames.map(CBOR.text)), 3: .bytes(Self.aaguid),
            5: .quantity(Self.maximumMessageSize), 6: .array(speaksCTAP21 ? [2, 1] : [1]),
            7: .quantity(Self.maximumListCount), 8: 128, 9: .array(["nfc", "usb"]),
        ]
        info[10] = .array(Self.algorithms.map { ["alg": .integer($0.rawValue), "type": "public-key"] })
        options["credentialMgmtPreview"] = true
        if speaksCTAP21 {
            for name in ["credMgmt", "pinUvAuthToken", "largeBlobs", "authnrCfg", "setMinPINLength"] {
                options[name] = true
            }
            options["alwaysUv"] = settings.alwaysVerifies
            options["makeCredUvNotRqd"] = !settings.alwaysVerifies
            options["ep"] = settings.allowsEnterpriseAttestation
            info[11] = .quantity(LargeBlobStore.capacity)
            info[12] = .bool(pin.mustChange)
            info[13] = .quantity(settings.minimumPINLength)
            info[15] = 32
            info[16] = .quantity(Settings.maximumRPIDCount)
            info[20] = .quantity(Self.discoverableCapacity - discoverable.count)
        }
        if model == .fingerprint {
            for name in ["uv", "bioEnroll"] { options[name] = !sensor.fingers.isEmpty }
            options["uvAcfg"] = true
            options["uvBioEnroll"] = true
            info[17] = 3
        }
        info[4] = .map(options.reduce(into: [:]) { $0[.text($1.key)] = .bool($1.value) })
        return .map(info)
    }
}
