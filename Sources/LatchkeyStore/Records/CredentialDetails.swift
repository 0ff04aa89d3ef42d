import LatchkeyCoding
import LatchkeyCore

/// What only one kind of credential has. Switch over it without a default, so that a new kind finds each such place.
package enum CredentialDetails: Sendable, Equatable {
    case passkey(PasskeyDetails)
    case uaf(UAFKeyDetails)

    /// As it is stored, and as the admin API shows it.
    package var object: JSON.Object {
        switch self {
        case .passkey(let details): details.object
        case .uaf(let details): details.object
        }
    }
}

/// A WebAuthn credential: a passkey, or one on a security key. An imported one has only its attestation and handle.
package struct PasskeyDetails: Sendable, Equatable {
    package var aaguid: String?
    /// The format of its attestation statement.
    package var format: String?
    /// How far that statement was trusted, or `imported`.
    package var attestation: String?
    package var isHardwareProtected: Bool?
    package var model: String?
    package var transports: [String]?
    /// The handle that another server gave it. The authenticator keeps that, and answers with it.
    package var userHandle: [UInt8]?

    package init() {}
}

extension PasskeyDetails: JSONColumn {
    init(json: JSON.Object) throws {
        aaguid = try json.optional("aaguid", .string)
        format = try json.optional("format", .string)
        attestation = try json.optional("attestation", .string)
        isHardwareProtected = try json.optional("hardware", .bool)
        model = try json.optional("model", .string)
        transports = try json.optional("transports", .strings)
        userHandle = try json.optional("user_handle", .bytes)
    }

    var object: JSON.Object {
        JSON.Object([
            "aaguid": aaguid, "format": format, "attestation": attestation, "hardware": isHardwareProtected,
            "model": model, "transports": transports, "user_handle": userHandle?.base64URL,
        ])
    }
}

/// A FIDO UAF key.
package struct UAFKeyDetails: Sendable, Equatable {
    package let name: UAFKeyName
    /// The client that enrolled the key, and its attested instance if there was one. It works with no other.
    package let binding: SenderBinding
    package let model: String
    /// The FIDO registry's numbers.
    package let algorithm: UInt16
    package let attestationType: UInt16
    package let authenticatorVersion: UInt16
    package var isHardwareProtected = false
    /// The images that the authenticator can show. They go back into UAF requests as they came.
    package var pngCharacteristics: [JSON.Object] = []
    package var attestationChain: [[UInt8]] = []

    package init(
        name: UAFKeyName, binding: SenderBinding, model: String, algorithm: UInt16, attestationType: UInt16,
        authenticatorVersion: UInt16
    ) {
        self.name = name
        self.binding = binding
        self.model = model
        self.algorithm = algorithm
        self.attestationType = attestationType
        self.authenticatorVersion = authenticatorVersion
    }
}

extension UAFKeyDetails {
    /// The binding has columns of its own.
    init(json: JSON.Object, binding: SenderBinding) throws {
        try self.init(
            name: UAFKeyName(aaid: json.require("aaid", .aaid), keyID: json.require("key_id", .bytes)),
            binding: binding, model: json.require("model", .string),
            algorithm: json.require("algorithm", .unsignedNumber),
            attestationType: json.require("attestation_type", .unsignedNumber),
            authenticatorVersion: json.require("version", .unsignedNumber))
        isHardwareProtected = try json.optional("hardware", .bool) ?? false
        pngCharacteristics = try json.optional("png", .list(of: .object)) ?? []
        attestationChain = try json.optional("chain", .list(of: .bytes)) ?? []
    }

    var object: JSON.Object {
        JSON.Object([
            "aaid": name.aaid.description, "key_id": name.keyID.base64URL, "model": model,
            "algorithm": Int(algorithm), "attestation_type": Int(attestationType),
            "version": Int(authenticatorVersion), "png": pngCharacteristics.unlessEmpty,
            "chain": attestationChain.map(\.base64URL).unlessEmpty, "hardware": isHardwareProtected,
        ])
    }
}
