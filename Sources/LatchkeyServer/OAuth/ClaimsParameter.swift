import LatchkeyCoding
import LatchkeyCore
import LatchkeyStore

/// The `claims` parameter (OpenID Connect Core, section 5.5).
///
/// It says what a client would like to know, and a claim that the server lacks is no error. Only `sub` and `acr` make
/// demands of the sign-in.
struct ClaimsParameter: Sendable {
    private static let maximumBytes = 4096

    private var idToken = JSON.Object()
    private var userInfo = JSON.Object()

    init(in form: Form) throws {
        guard let text = try form.bounded("claims", to: Self.maximumBytes) else { return }
        guard let object = try? JSON.Object(parsing: text.utf8) else {
            throw MalformedInput("claims must be a JSON object")
        }
        idToken = try object.optional("id_token", .object) ?? JSON.Object()
        userInfo = try object.optional("userinfo", .object) ?? JSON.Object()
    }

    /// Nil when it names none that a scope stands for. Every other claim comes unasked, or not at all.
    var requested: RequestedClaims? {
        let named = { (object: JSON.Object) in
            UserClaim.all.filter { $0.scope != nil && object.members.map(\.name).containsSameBytes(as: $0.name) }
        }
        let (forToken, forUserInfo) = (named(idToken), named(userInfo))
        let scopes = Set((forToken + forUserInfo).compactMap(\.scope?.rawValue)).sorted()
        guard !scopes.isEmpty else { return nil }
        return RequestedClaims(idToken: forToken.map(\.name), userInfo: forUserInfo.map(\.name), scopes: scopes)
    }

    /// The only user who may sign in (section 3.1.2.2).
    func subject() throws -> String? {
        let named = try Set(requests(for: "sub").flatMap(Self.values))
        guard named.count <= 1, named.allSatisfy({ $0.utf8.count <= 255 }) else {
            throw MalformedInput("claims can name one sub, of at most 255 bytes")
        }
        return named.first
    }

    /// The strengths that will do, of those that meet `acr_values` too (section 5.5.1.1).
    func strengths(given acrValues: [Authentication.Strength]) throws -> [Authentication.Strength] {
        try requests(for: "acr").reduce(acrValues) { earlier, request in
            let values = try Self.values(of: request)
            let weakest = earlier.min() ?? .crossDevice
            let known = Authentication.Strength.allCases.filter { values.containsSameBytes(as: $0.rawValue) }
            let enough = known.filter { $0 >= weakest }
            guard enough.isEmpty else { return enough }
            guard try values.isEmpty || request.optional("essential", .bool) != true else {
                throw Demands.unmetStrength
            }
            return earlier
        }
    }

    private func requests(for claim: String) throws -> [JSON.Object] {
        try [idToken, userInfo].compactMap { try $0.optional(claim, .object) }
    }

    private static func values(of request: JSON.Object) throws -> [String] {
        try request.optional("value", .string).map { [$0] } ?? request.optional("values", .strings) ?? []
    }
}
