import LatchkeyCoding
import LatchkeyCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// What a server trusts about one model of UAF authenticator: its FIDO metadata statement.
public struct UAFMetadata: Sendable {
    public let traits: UAFTraits
    /// The statement's `description`.
    public let name: String
    /// A revoked model can neither register nor authenticate.
    public var isRevoked = false
    /// Whether each way to unlock it tells its user from someone else, as mere presence does not.
    public let verifiesUser: Bool
    package let lowestTrustedVersion: UInt16
    package let protocolVersions: [UAFVersion]
    package let keyEncodings: [UInt16]
    package let roots: [Certificate]
    /// The roots for the Android key attestation extension, where the model supports it.
    package private(set) var androidRoots: [Certificate] = []
    /// Status reports, some of which may withdraw only one batch of the model.
    var reports: [AuthenticatorMetadata.Entry] = []

    /// The authenticators of Latchkey's SDK.
    public static let builtIn = [false, true].flatMap { isHardwareBacked in
        BuiltInUAFModel.allCases.map { UAFMetadata($0, isHardwareBacked: isHardwareBacked) }
    }

    /// Reads a statement in the numeric form or in schema 3, or a Metadata Service entry that holds one.
    public init(json: JSON) throws {
        try self.init(json: json.requireObject("the metadata statement"))
    }

    package init(json: JSON.Object) throws {
        let statement = try json.optional("metadataStatement", .object) ?? json
        let ways = try Self.waysToUnlock(in: statement)
        traits = try Self.traits(in: statement, userVerification: Self.flags(for: ways))
        verifiesUser = ways.allSatisfy { $0.contains { $0 & ~UAFRegistry.methodsWithoutIdentity != 0 } }
        name = try statement.require("description", .string)
        lowestTrustedVersion = try statement.require("authenticatorVersion", .unsignedNumber)
        protocolVersions = try statement.require("upv", .filledList(of: .object)).map(UAFVersion.init(json:))
        keyEncodings = try UAFRegistry.keyEncodings.values(of: "publicKeyAlgAndEncoding", in: statement)
        roots = try Self.roots(in: statement)
        for item in try statement.optional("supportedExtensions", .list(of: .object)) ?? []
        where item["id"]?.string == UAFExtension.androidKeyAttestation {
            guard let data = try item.optional("data", .string), !data.isEmpty else { continue }
            androidRoots = try Self.roots(in: JSON.Object(parsing: data.utf8))
        }
        reports = try AuthenticatorMetadata(statements: json.json).entries
        isRevoked = reports.contains { $0.compromise(of: []) != nil }
    }

    /// The UAF models of a Metadata Service BLOB. One whose statement cannot be read is left out, and so not trusted.
    public static func all(in blob: MetadataBLOB) -> [UAFMetadata] {
        blob.metadata.entries.compactMap { try? UAFMetadata($0) }
    }

    /// The UAF models of a file that holds statements or a BLOB.
    package static func all(inFile path: String, at time: Date) throws -> [UAFMetadata] {
        let text = try TextFile.read(path)
        do {
            guard "{[".contains(text.trimmed.first ?? " ") else {
                return try all(in: MetadataBLOB(jwt: text, at: time))
            }
            return try AuthenticatorMetadata(statements: JSON(parsing: text.utf8)).entries.compactMap(UAFMetadata.init)
        } catch {
            throw MalformedInput("cannot use \(path) as UAF metadata: \(error)")
        }
    }

    /// Nil for a model of another protocol.
    package init?(_ entry: AuthenticatorMetadata.Entry) throws {
        guard let statement = entry.uafStatement else { return nil }
        try self.init(json: statement)
        (reports, isRevoked) = ([entry], entry.compromise(of: []) != nil)
    }

    private init(_ model: BuiltInUAFModel, isHardwareBacked: Bool) {
        traits = model.traits(isHardwareBacked: isHardwareBacked)
        name = model.title + (isHardwareBacked ? "" : " (software key)")
        verifiesUser = true
        lowestTrustedVersion = 1
        protocolVersions = UAFVersion.supported
        keyEncodings = [UAFAlgorithm.rawPointEncoding]
        roots = []
    }

    private static func traits(in statement: JSON.Object, userVerification: UInt32) throws -> UAFTraits {
        var traits = try UAFTraits(
            aaid: statement.require("aaid", .aaid),
            algorithms: UAFRegistry.algorithms.values(of: "authenticationAlgorithm", in: statement),
            attestationTypes: UAFRegistry.attestationTypes.values(of: "attestationType", in: statement),
            userVerification: userVerification)
        traits.assertionScheme = try statement.optional("assertionScheme", .string) ?? UAFTraits.tlvScheme
        traits.keyProtection = try statement.require("keyProtection", UAFRegistry.keyProtection.flags)
        traits.matcherProtection = try statement.require("matcherProtection", UAFRegistry.matcherProtection.flags)
        traits.attachmentHint = try UInt32(statement.optional("attachmentHint", UAFRegistry.attachmentHint.flags) ?? 0)
        traits.tcDisplay = try statement.require("tcDisplay", UAFRegistry.tcDisplay.flags)
        // The specification's own example gives this one as a string, and the next as a list.
        traits.isSecondFactorOnly =
            try statement["isSecondFactorOnly"]?.string != "false"
            && statement.optional("isSecondFactorOnly", .bool) == true
        traits.tcDisplayContentType = try statement.optional("tcDisplayContentType", .oneOrMoreStrings)?.first
        if statement["tcDisplayPNGCharacteristics"] != .array([]) {
            traits.tcDisplayPNGCharacteristics = try PNGCharacteristics.list(in: statement)
        }
        traits.supportedExtensionIDs = try (statement.optional("supportedExtensions", .list(of: .object)) ?? [])
            .map { try $0.require("id", .string) }
        return traits
    }

    private static func roots(in json: JSON.Object) throws -> [Certificate] {
        try json.require("attestationRootCertificates", .list(of: .bytes)).map(Certificate.init(der:))
    }

    /// Alternatives, each of which is a combination of methods.
    private static func waysToUnlock(in statement: JSON.Object) throws -> [[UInt32]] {
        try statement.require("userVerificationDetails", .filledList(of: .filledList(of: .object))).map { way in
            try way.map { method in
                let name = method["userVerificationMethod"] == nil ? "userVerification" : "userVerificationMethod"
                return try UInt32(method.require(name, UAFRegistry.userVerification.value))
            }
        }
    }

    private static func flags(for ways: [[UInt32]]) -> UInt32 {
        let methods = ways.joined().reduce(0, |)
        if ways.allSatisfy({ $0.count == 1 }) { return methods }
        return ways.count == 1 ? methods | UAFTraits.allMethods : 0
    }
}

extension UAFExtension {
    package static let androidKeyAttestation = "fido.uaf.android.key_attestation"
}
