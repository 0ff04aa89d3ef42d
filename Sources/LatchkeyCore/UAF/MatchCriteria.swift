import LatchkeyCoding

/// One entry of a policy. It matches an authenticator when all the members that it has do.
package struct MatchCriteria: Sendable, Equatable {
    /// An authenticator as a policy sees it.
    package struct Candidate: Sendable {
        package var traits: UAFTraits
        package var keyIDs: [[UInt8]]
        /// Known only from an assertion, so never to a client.
        package var version: UInt16?

        package init(_ traits: UAFTraits, keyIDs: [[UInt8]], version: UInt16? = nil) {
            self.traits = traits
            self.keyIDs = keyIDs
            self.version = version
        }
    }

    /// Text, since real policies hold AAIDs that are not well formed. Those match nothing.
    package var aaids: [String]?
    package var keyIDs: [[UInt8]]?
    package var attestationTypes: [UInt16]?
    private var vendorIDs: [String]?
    private var userVerification: UInt32?
    private var keyProtection: UInt32?
    private var matcherProtection: UInt32?
    private var attachmentHint: UInt32?
    private var tcDisplay: UInt32?
    private var algorithms: [UInt16]?
    private var assertionSchemes: [String]?
    private var authenticatorVersion: UInt16?
    private var extensions: [UAFExtension] = []

    package init(models: [AAID], keyIDs: [[UInt8]]? = nil) {
        aaids = models.map(\.description)
        self.keyIDs = keyIDs
    }

    package func matches(_ candidate: Candidate) -> Bool {
        let traits = candidate.traits
        let vendor = String(traits.aaid.description.prefix(4)).asciiLowercased
        let verdicts: [Bool?] = [
            aaids?.contains { AAID($0) == traits.aaid },
            vendorIDs?.map(\.asciiLowercased).containsSameBytes(as: vendor),
            keyIDs?.contains(where: candidate.keyIDs.contains),
            userVerification.map { Self.verification($0, isMetBy: traits.userVerification) },
            Self.sharesBit(keyProtection, UInt32(traits.keyProtection)),
            Self.sharesBit(matcherProtection, UInt32(traits.matcherProtection)),
            Self.sharesBit(attachmentHint, traits.attachmentHint),
            Self.sharesBit(tcDisplay, UInt32(traits.tcDisplay)),
            algorithms?.contains(where: traits.algorithms.contains),
            assertionSchemes?.containsSameBytes(as: traits.assertionScheme),
            attestationTypes?.contains(where: traits.attestationTypes.contains),
            authenticatorVersion.map { $0 <= candidate.version ?? .max },
            extensions.firstCritical(notIn: traits.supportedExtensionIDs) == nil,
        ]
        return !verdicts.contains(false)
    }

    private static func sharesBit(_ wanted: UInt32?, _ actual: UInt32) -> Bool? { wanted.map { $0 & actual != 0 } }

    private static func verification(_ wanted: UInt32, isMetBy actual: UInt32) -> Bool {
        (wanted | actual) & UAFTraits.allMethods == 0 ? wanted & actual != 0 : wanted == actual
    }
}

extension MatchCriteria: JSONRepresentable {
    private static let companionsOfAAID = ["aaid", "keyIDs", "attachmentHint", "authenticatorVersion", "exts"]
    private static let otherMembers = [
        "vendorID", "userVerification", "keyProtection", "matcherProtection", "tcDisplay", "authenticationAlgorithms",
        "assertionSchemes", "attestationTypes",
    ]

    init(json: JSON.Object) throws {
        aaids = try json.optional("aaid", .filledList(of: .characters(1...32)))
        vendorIDs = try json.optional("vendorID", .filledList(of: .characters(1...32)))
        keyIDs = try json.optional("keyIDs", .filledList(of: .octets(1...2048)))
        userVerification = try json.optional("userVerification", .unsignedNumber)
        keyProtection = try json.optional("keyProtection", .unsignedNumber)
        matcherProtection = try json.optional("matcherProtection", .unsignedNumber)
        attachmentHint = try json.optional("attachmentHint", .unsignedNumber)
        tcDisplay = try json.optional("tcDisplay", .unsignedNumber)
        algorithms = try json.optional("authenticationAlgorithms", .filledList(of: .unsignedNumber))
        assertionSchemes = try json.optional("assertionSchemes", .filledList(of: .characters(1...32)))
        attestationTypes = try json.optional("attestationTypes", .filledList(of: .unsignedNumber))
        authenticatorVersion = try json.optional("authenticatorVersion", .unsignedNumber)
        extensions = try UAFExtension.list(in: json)
    }

    init(strictly json: JSON.Object) throws {
        try self.init(json: json)
        let namesModels = try json.optional("aaid", .list(of: .aaid)) != nil
        try json.refuseMembers(otherThan: Self.companionsOfAAID + (namesModels ? [] : Self.otherMembers))
        guard namesModels || (algorithms != nil && assertionSchemes != nil) else {
            throw MalformedInput(
                "a policy entry needs \"aaid\", or both \"authenticationAlgorithms\" and \"assertionSchemes\"")
        }
    }

    package var json: JSON {
        func number(_ value: UInt32?) -> Int64? { value.map { Int64($0) } }
        func numbers(_ values: [UInt16]?) -> [Int]? { values?.map { Int($0) } }
        return JSON.Object([
            "aaid": aaids, "vendorID": vendorIDs, "keyIDs": keyIDs?.map(\.base64URL),
            "userVerification": number(userVerification), "keyProtection": number(keyProtection),
            "matcherProtection": number(matcherProtection), "attachmentHint": number(attachmentHint),
            "tcDisplay": number(tcDisplay), "authenticationAlgorithms": numbers(algorithms),
            "assertionSchemes": assertionSchemes, "attestationTypes": numbers(attestationTypes),
            "authenticatorVersion": authenticatorVersion.map { Int($0) }, "exts": extensions.unlessEmpty,
        ]).json
    }
}
