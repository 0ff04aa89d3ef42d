import LatchkeyCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension HTTPResponse {
    static let noContent = HTTPResponse(status: 204)

    /// 303, so that a form's fields are never sent on.
    static func redirect(to location: String) -> HTTPResponse {
        HTTPResponse(status: 303, headers: ["Location": location])
    }

    static func file(_ bytes: [UInt8], type: String) -> HTTPResponse {
        HTTPResponse(status: 200, headers: ["Content-Type": type], body: Data(bytes))
    }

    /// For what is the same for everyone, and which any site's script may read.
    func shared(seconds: Int64) -> HTTPResponse {
        adding(["Cache-Control": "public, max-age=\(seconds)", "Access-Control-Allow-Origin": "*"])
    }

    func adding(_ added: HTTPHeaders) -> HTTPResponse {
        var copy = self
        for (name, value) in added.fields { copy.headers.append(name, value) }
        return copy
    }

    /// What every reply carries, unless it has made its own choice.
    mutating func addProtectiveHeaders(usesHTTPS: Bool) {
        if headers["Cache-Control"] == nil {
            headers.append("Cache-Control", "no-store")
            headers.append("Pragma", "no-cache")
        }
        if headers["Content-Security-Policy"] == nil {
            headers.append("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox")
        }
        headers.append("X-Content-Type-Options", "nosniff")
        // Not no-referrer, under which browsers also hide the Origin of our own forms.
        headers.append("Referrer-Policy", "same-origin")
        if usesHTTPS { headers.append("Strict-Transport-Security", "max-age=31536000") }
    }
}
