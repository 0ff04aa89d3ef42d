import LatchkeyCoding
import LatchkeyCore

/// Google's `decodeIntegrityToken`, called as a service account. Make one and keep it: it caches its access token.
public final class PlayIntegrityService: Sendable {
    package static let googleEndpoint = "https://playintegrity.googleapis.com"

    private static let scope = "https://www.googleapis.com/auth/playintegrity"

    private let account: GoogleServiceAccount
    private let endpoint: String
    private let transport: any HTTPTransport
    private let clock: any WallClock

    /// Takes the account's JSON key file. Throws `MalformedInput`.
    public convenience init(serviceAccount: JSON, transport: any HTTPTransport, clock: any WallClock = SystemClock())
        throws
    {
        try self.init(serviceAccount: serviceAccount, transport: transport, endpoint: Self.googleEndpoint, clock: clock)
    }

    package init(
        serviceAccount: JSON, transport: any HTTPTransport, endpoint: String, clock: any WallClock = SystemClock()
    ) throws {
        account = try GoogleServiceAccount(serviceAccount.requireObject("the service account's key"), scope: Self.scope)
        guard try URI(endpoint).isSecure else { throw MalformedInput("the Play Integrity endpoint must be https") }
        self.endpoint = endpoint.hasSuffix("/") ? String(endpoint.dropLast()) : endpoint
        self.transport = transport
        self.clock = clock
    }

    func decode(_ token: String, packageName: String) async throws -> JSON.Object {
        do {
            let request = HTTPRequest.post(
                "\(endpoint)/v1/\(Form.escape(packageName)):decodeIntegrityToken",
                json: JSON.Object(["integrityToken": token]))
            let response = try await account.send(request, by: transport, at: clock.now.unixSeconds)
            try check(response.status != 400, .badSignature, "Google says that the Play Integrity token is not valid")
            guard response.status == 200 else {
                throw MalformedInput("decodeIntegrityToken answered with status \(response.status)")
            }
            return try JSON.Object(parsing: response.body).require("tokenPayloadExternal", .object)
        } catch  where !(error is VerificationError || error is CancellationError) {
            throw VerificationError(.unavailable, "Google could not decode the Play Integrity token: \(error)")
        }
    }
}
