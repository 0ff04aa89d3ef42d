import LatchkeyCoding
import LatchkeyCrypto

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// A phone's request. The whole body is a JWT by the device key, so no parameter lies outside the signature.
package struct PhoneRequest: Sendable {
    /// A route of the phone protocol, by its path.
    package enum Step: String, Sendable, CaseIterable {
        case open = "/phone/open"
        case begin = "/phone/begin"
        case finish = "/phone/finish"
        case deny = "/phone/deny"
        case pin = "/phone/pin"
        case pending = "/phone/pending"
        case device = "/phone/device"
        case forget = "/phone/forget"
    }

    package static let mediaType = "application/jwt"
    /// The error whose `nonce` member is to go into a new request.
    package static let nonceDemand = "use_nonce"

    private static let type = "phone-request+jwt"

    package let key: PublicKey
    package let id: String
    package let nonce: String
    package let clientID: String
    package let parameters: JSON.Object

    /// Checks the signature and the address. Freshness and replay are the caller's to check.
    package init(verifying body: some Collection<UInt8>, step: Step, issuer: String) throws {
        let jwt = try UnverifiedJWT(String(decoding: body, as: UTF8.self))
        guard jwt.hasType(Self.type), jwt.algorithm == .es256 else {
            throw MalformedInput("the request must have the typ \(Self.type) and the alg ES256")
        }
        key = try PublicKey(jwk: jwt.header.require("jwk", .object))
        guard let claims = jwt.claims(signedBy: key) else {
            throw MalformedInput("the request is not signed by the key in its header")
        }
        guard try claims.require("aud", .string).isSameBytes(as: issuer + step.rawValue) else {
            throw MalformedInput("\"aud\" must be \(issuer + step.rawValue); give the app the issuer \(issuer)")
        }
        id = try claims.require("jti", .characters(16...128))
        nonce = try claims.optional("nonce", .string) ?? ""
        clientID = try claims.require("client_id", .string)
        parameters = claims
    }

    /// The request to send. Make a new one for each try, since each is accepted once.
    package static func make(
        _ step: Step, _ parameters: JSON.Object, issuer: String, clientID: String, nonce: String?, key: any SigningKey
    ) async throws -> HTTPRequest {
        let url = issuer + step.rawValue
        let frame = JSON.Object([
            "aud": url, "jti": Random.token(byteCount: 16), "nonce": nonce, "client_id": clientID,
        ])
        let jwt = try await key.jwt(
            header: JSON.Object(["typ": type, "jwk": key.publicKey.jwk]), claims: parameters.merging(frame))
        return HTTPRequest(method: "POST", url: url, headers: ["Content-Type": mediaType], body: Data(jwt.utf8))
    }
}
