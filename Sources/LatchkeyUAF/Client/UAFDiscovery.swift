import LatchkeyCoding
import LatchkeyCore

/// What a UAF client can do (`DiscoveryData`, Application API, 4.4).
public struct UAFDiscovery: Sendable {
    /// Best first.
    public let supportedVersions: [UAFVersion]
    public let clientVendor: String
    public let clientVersion: UAFVersion
    public let authenticators: [UAFAuthenticatorInfo]
}

extension UAFDiscovery: JSONRepresentable {
    init(json: JSON.Object) throws {
        try self.init(
            supportedVersions: json.require("supportedUAFVersions", .filledList(of: .object)).map(
                UAFVersion.init(json:)),
            clientVendor: json.require("clientVendor", .string),
            clientVersion: UAFVersion(json: json.require("clientVersion", .object)),
            authenticators: json.require("availableAuthenticators", .list(of: .object))
                .map(UAFAuthenticatorInfo.init(json:)))
    }

    package var json: JSON {
        JSON.Object([
            "supportedUAFVersions": supportedVersions, "clientVendor": clientVendor, "clientVersion": clientVersion,
            "availableAuthenticators": authenticators,
        ]).json
    }
}
