import LatchkeyCoding

/// The header of a request, which its response repeats.
package struct UAFHeader: Sendable, Equatable, JSONRepresentable {
    package static let maximumServerDataLength = 1536

    package var version: UAFVersion
    package var operation: UAFOperation
    /// Absent or empty means the caller's own facet.
    package var appID: String?
    package var serverData: String?
    package var extensions: [UAFExtension]

    package init(
        version: UAFVersion, operation: UAFOperation, appID: String?, serverData: String?,
        extensions: [UAFExtension] = []
    ) {
        self.version = version
        self.operation = operation
        self.appID = appID
        self.serverData = serverData
        self.extensions = extensions
    }

    package init(json: JSON.Object) throws {
        version = try UAFVersion(json: json.require("upv", .object))
        operation = try json.require("op", .uafOperation)
        appID = try json.optional("appID", .characters(0...512))
        serverData = try json.optional("serverData", .characters(1...Self.maximumServerDataLength))
        extensions = try UAFExtension.list(in: json)
    }

    package var json: JSON {
        JSON.Object([
            "upv": version, "op": operation.rawValue, "appID": appID, "serverData": serverData,
            "exts": extensions.unlessEmpty,
        ]).json
    }
}
