import LatchkeyCoding
import LatchkeyCore

/// An authenticator as discovery describes it (Application API, 4.3).
public struct UAFAuthenticatorInfo: Sendable {
    /// What the user sees of an authenticator. Give it in the user's language.
    public struct Label: Sendable {
        public let title: String
        public let description: String
        /// A PNG, as a `data:` URL.
        public let icon: String

        /// The API allows no empty text, so what is left out gets a default.
        public init(title: String, description: String = "", icon: String = "") {
            self.title = title.isEmpty ? "Authenticator" : title
            self.description = description.isEmpty ? self.title : description
            self.icon = icon.isEmpty ? Self.plainIcon : icon
        }

        /// One grey pixel.
        private static let plainIcon =
            "data:image/png;base64,"
            + "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg=="
    }

    public var traits: UAFTraits
    public var label: Label
    public var supportedVersions = UAFVersion.supported
    /// False while it is locked out, or needs an enrolment that it cannot start. Others are then preferred.
    public var isReady = true

    public init(traits: UAFTraits, label: Label) {
        self.traits = traits
        self.label = label
    }
}

extension UAFAuthenticatorInfo: JSONRepresentable {
    /// Reads discovery's `Authenticator`, or the ASM API's `AuthenticatorInfo`, which has the same members.
    init(json: JSON.Object) throws {
        traits = try UAFTraits(
            aaid: json.require("aaid", .aaid), algorithms: [json.require("authenticationAlgorithm", .unsignedNumber)],
            attestationTypes: json.require("attestationTypes", .list(of: .unsignedNumber)),
            userVerification: json.require("userVerification", .unsignedNumber))
        traits.assertionScheme = try json.require("assertionScheme", .string)
        traits.keyProtection = try json.require("keyProtection", .unsignedNumber)
        traits.matcherProtection = try json.require("matcherProtection", .unsignedNumber)
        traits.attachmentHint = try json.require("attachmentHint", .unsignedNumber)
        traits.isSecondFactorOnly = try json.require("isSecondFactorOnly", .bool)
        traits.tcDisplay = try json.require("tcDisplay", .unsignedNumber)
        traits.tcDisplayContentType = try json.optional("tcDisplayContentType", .string)
        traits.tcDisplayPNGCharacteristics = try
            (json.optional("tcDisplayPNGCharacteristics", .list(of: .object)) ?? [])
            .map(PNGCharacteristics.checked)
        traits.supportedExtensionIDs = try json.optional("supportedExtensionIDs", .strings) ?? []
        label = try Label(
            title: json.optional("title", .string) ?? "Authenticator \(traits.aaid)",
            description: json.optional("description", .string) ?? "", icon: json.optional("icon", .string) ?? "")
        supportedVersions =
            try json.optional("supportedUAFVersions", .list(of: .object))?.map(UAFVersion.init(json:))
            ?? UAFVersion.supported
    }

    package var json: JSON {
        JSON.Object([
            "title": label.title, "aaid": traits.aaid.description, "description": label.description,
            "supportedUAFVersions": supportedVersions, "assertionScheme": traits.assertionScheme,
            "authenticationAlgorithm": traits.algorithms.first.map { Int($0) },
            "attestationTypes": traits.attestationTypes.map { Int($0) },
            "userVerification": Int64(traits.userVerification), "keyProtection": Int(traits.keyProtection),
            "matcherProtection": Int(traits.matcherProtection), "attachmentHint": Int64(traits.attachmentHint),
            "isSecondFactorOnly": traits.isSecondFactorOnly, "tcDisplay": Int(traits.tcDisplay),
            "tcDisplayContentType": traits.tcDisplayContentType,
            "tcDisplayPNGCharacteristics": traits.tcDisplayPNGCharacteristics.unlessEmpty, "icon": label.icon,
            "supportedExtensionIDs": traits.supportedExtensionIDs,
        ]).json
    }
}
