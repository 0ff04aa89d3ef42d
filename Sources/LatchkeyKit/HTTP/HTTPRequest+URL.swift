import LatchkeyCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension HTTPRequest {
    /// A GET request.
    public static func get(_ url: URL) -> HTTPRequest {
        HTTPRequest(url: url.absoluteString)
    }

    /// A POST request whose body is JSON, already encoded.
    public static func post(_ url: URL, json body: Data) -> HTTPRequest {
        HTTPRequest(method: "POST", url: url.absoluteString, headers: ["Content-Type": "application/json"], body: body)
    }
}
