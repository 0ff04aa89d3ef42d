import LatchkeyCoding
import LatchkeyCore
import LatchkeyStore
import LatchkeySupport

/// Runs a request's route, turns an error into a reply, and adds what every reply carries.
final class Responder: Sendable {
    let requestLog: RequestLog
    private let site: Site
    private let languages: Languages
    private let pages: Pages
    private let nonces: DPoPNonces
    private let log: Log

    init(site: Site, languages: Languages, pages: Pages, nonces: DPoPNonces, requestLog: RequestLog, log: Log) {
        self.site = site
        self.languages = languages
        self.pages = pages
        self.nonces = nonces
        self.requestLog = requestLog
        self.log = log
    }

    func answer(_ request: Request, by match: Result<Route, any Error>) async -> HTTPResponse {
        let start = ContinuousClock.now
        let route = try? match.get()
        let language = route?.audience == .person ? LanguageChoice(among: languages, for: request) : nil
        return await Log.$requestID.withValue(Self.newRequestID()) {
            var response: HTTPResponse
            do {
                response = try await handle(request, by: match.get(), in: language)
            } catch {
                response = self.response(to: request, route: route, failingWith: error, in: language)
            }
            finish(&response, to: request, route: route, after: .now - start)
            return response
        }
    }

    /// For a request that was not admitted.
    func refuse(_ request: Request, route: Route?, with error: any Error) -> HTTPResponse {
        Log.$requestID.withValue(Self.newRequestID()) {
            var response = response(to: request, route: route, failingWith: error)
            finish(&response, to: request, route: route, after: .zero)
            return response
        }
    }

    private static func newRequestID() -> String { PublicRandom.bytes(12).hex }

    private func handle(_ request: Request, by route: Route, in language: LanguageChoice?) async throws
        -> HTTPResponse
    {
        guard let language else { return try await route.handle(request) }
        return try await LanguageChoice.$current.withValue(language) { try await route.handle(request) }
    }

    private func response(
        to request: Request, route: Route?, failingWith error: any Error, in language: LanguageChoice? = nil
    ) -> HTTPResponse {
        let refusal = refusal(for: error, route: route)
        guard route?.audience == .person || Self.isReadByPerson(refusal, of: request) else { return refusal.response }
        return LanguageChoice.$current.withValue(language ?? LanguageChoice(among: languages, for: request)) {
            pages.page(for: refusal)
        }
    }

    /// Some HTTP libraries accept HTML by default, so `Accept` alone never takes a protocol's error from a program.
    private static func isReadByPerson(_ refusal: Refusal, of request: Request) -> Bool {
        if request.headers["Sec-Fetch-Dest"] == "document" { return true }
        return [404, 405].contains(refusal.status) && request.headers["Accept"]?.contains("text/html") == true
    }

    private func finish(_ response: inout HTTPResponse, to request: Request, route: Route?, after time: Duration) {
        if request.headers["DPoP"] != nil {
            response.headers["DPoP-Nonce"] = nonces.current(at: request.now)
        }
        route?.crossOrigin?.addHeaders(to: &response, for: request)
        response.addProtectiveHeaders(usesHTTPS: site.usesHTTPS && !site.isLoopback)
        if let id = Log.requestID { response.headers.append("X-Request-Id", id) }
        requestLog.record(request, route: route, status: response.status, seconds: time / .seconds(1))
    }

    private func refusal(for error: any Error, route: Route?) -> Refusal {
        if let refusal = Refusal(describing: error) { return refusal }
        log.error("a request failed", ["route": route?.pattern, "cause": "\(error)"])
        return (error as? StoreError)?.code == .unavailable
            ? .databaseUnavailable
            : Refusal(500, .serverError, "the server could not finish the request; its log has the cause")
    }
}
