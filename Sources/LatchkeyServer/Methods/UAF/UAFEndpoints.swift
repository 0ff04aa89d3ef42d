import LatchkeyCoding
import LatchkeyCore
import LatchkeySupport

/// The HTTPS Transport Interoperability Profile (Application API, 8.3), and the AppID.
///
/// A verdict is a UAF status inside HTTP 200. Only a request that is not of the profile gets another HTTP status.
struct UAFEndpoints: Sendable {
    let clients: ClientRegistry
    let parties: UAFParties
    let requests: UAFRequests
    let responses: UAFResponses
    let log: Log

    func facets(_: Request) -> HTTPResponse {
        HTTPResponse.file(parties.trustedFacetList(of: clients).serialized, type: UAFMediaType.trustedFacets)
            .adding(["Cache-Control": "public, max-age=300"])
    }

    func getRequest(_ request: Request) async -> HTTPResponse {
        await serve(request) {
            try await requests.answer($0, request).json
        } refusing: {
            UAFReturnedRequest(status: $0.status, reason: $0.description).json
        }
    }

    func sendResponse(_ request: Request) async -> HTTPResponse {
        await serve(request) {
            try await responses.answer($0, request).json
        } refusing: { refusal in
            var verdict = UAFServerResponse(status: refusal.status, reason: refusal.description)
            verdict.newRequest = refusal.newRequest
            return verdict.json
        }
    }

    private func serve(
        _ request: Request, _ answer: (JSON.Object) async throws -> JSON, refusing word: (UAFRefusal) -> JSON
    ) async -> HTTPResponse {
        func reply(_ body: JSON) -> HTTPResponse { .file(body.serialized, type: UAFMediaType.messageContentType) }

        // 8.3.10: what another site's page can send unasked is not worked on.
        let isMessage = request.headers.mediaType == UAFMediaType.message
        guard isMessage, request.headers["Access-Control-Request-Method"] == nil else {
            var ignored = reply(word(UAFRefusal(.badRequest, "send \(UAFMediaType.message), and no CORS preflight")))
            ignored.status = isMessage ? 400 : 415
            return ignored
        }
        do {
            return try await reply(answer(JSON(parsingUAF: request.body).requireObject("the body")))
        } catch {
            let refusal = UAFRefusal(describing: error) ?? failure(error, at: request.path)
            return reply(word(refusal)).adding(refusal.headers)
        }
    }

    private func failure(_ error: any Error, at path: String) -> UAFRefusal {
        log.error("a request failed", ["path": path, "cause": "\(error)"])
        return UAFRefusal(.internalServerError, "the server could not finish the request; its log has the cause")
    }
}
