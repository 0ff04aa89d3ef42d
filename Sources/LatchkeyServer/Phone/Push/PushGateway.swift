import LatchkeyCoding
import LatchkeyCore

/// A way to reach phones. Its host comes from the settings, and never from a phone.
protocol PushGateway: Sendable {
    func send(_ push: OutgoingPush, by transport: any HTTPTransport, at now: Int64) async throws -> PushResult
}

struct OutgoingPush: Sendable {
    /// The same for every attempt.
    let id: String
    let address: PushAddress
    /// The encrypted message.
    let payload: String
    let deviceID: String
    let client: Client
    /// Of an attested instance.
    let appID: String?
    let expiresAt: Int64
}

enum PushResult: Sendable {
    case accepted
    /// Worth another attempt.
    case busy(String, retryAfter: Int64)
    /// Another attempt would fare no better, but the address may be sound.
    case refused(String)
    case deadAddress(String)

    /// What a status means at any service. `reason` is the service's own word for it.
    init(_ response: HTTPResponse, reason: String? = nil) {
        let cause = "status \(response.status)" + (reason.map { " " + $0.printable(limit: 60) } ?? "")
        let asked = response.headers["Retry-After"].flatMap { UInt16($0) }.map(Int64.init)
        self =
            switch response.status {
            case 200..<300: .accepted
            case 410: .deadAddress(cause)
            case 429: .busy(cause, retryAfter: asked ?? 60)
            case 408, 500...: .busy(cause, retryAfter: asked ?? 0)
            default: .refused(cause)
            }
    }

    var cause: String? {
        switch self {
        case .accepted: nil
        case .busy(let cause, _), .refused(let cause), .deadAddress(let cause): cause
        }
    }
}
