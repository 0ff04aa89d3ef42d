import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyVerify

/// Lets a client's own sites call the routes that a single-page app needs.
struct ClientOrigins: Sendable {
    let clients: ClientRegistry

    /// The same route, which those sites may call.
    func admitted(to route: Route) -> Route {
        route.readable(by: .those { origin, request in admits(origin, to: request) })
    }

    /// A preflight names no client, and neither does a step that is sealed. There any client's site will do.
    private func admits(_ origin: String, to request: Request) -> Bool {
        guard clients.all.contains(where: { $0.scriptOrigins.containsSameBytes(as: origin) }) else { return false }
        return namedClients(in: request).allSatisfy { $0.scriptOrigins.containsSameBytes(as: origin) }
    }

    /// Nothing is verified here: the route refuses a request whose names are false.
    private func namedClients(in request: Request) -> [Client] {
        let form = (try? request.form()) ?? [:]
        let tokens = [(try? PresentedToken(headers: request.headers))?.value, form["access_token"]]
        let owners = tokens.compactMap { $0 }.compactMap {
            (try? UnverifiedJWT($0))?.unverifiedClaims["client_id"]?.string
        }
        return (owners + ClientAuthentication.claimedClientIDs(in: request, form: form)).compactMap { clients[$0] }
    }
}
