import LatchkeyCoding
import LatchkeyCrypto

/// The inputs of the prf extension in an assertion, as salts for hmac-secret (WebAuthn Level 3, section 10.1.4).
struct PRFInputs {
    private let general: [[UInt8]]
    private var byCredential: [[UInt8]: [[UInt8]]] = [:]

    init(_ prf: JSON.Object, allowed: [[UInt8]]) throws {
        let allowed = Set(allowed)
        general = try prf.optional("eval", .object).map(Self.salts) ?? []
        for (name, values) in try prf.optional("evalByCredential", .object)?.members ?? [] {
            guard let id = try? [UInt8](base64URL: name), allowed.contains(id) else {
                throw MalformedInput("\"evalByCredential\" names a credential that is not in \"allowCredentials\"")
            }
            byCredential[id] = try Self.salts(values.requireObject("each entry of \"evalByCredential\""))
        }
    }

    var isEmpty: Bool { general.isEmpty && byCredential.isEmpty }
    var dependsOnCredential: Bool { !byCredential.isEmpty }

    func salts(for credential: [UInt8]?) -> [[UInt8]] {
        credential.flatMap { byCredential[$0] } ?? general
    }

    static func output(_ secrets: [[UInt8]]) -> JSON.Object {
        let results = secrets.first.map {
            JSON.Object(["first": $0.base64URL, "second": secrets.dropFirst().first?.base64URL])
        }
        return JSON.Object(["results": results])
    }

    /// The prefix keeps a service from choosing a salt that some other use of the key relies on.
    private static func salts(_ values: JSON.Object) throws -> [[UInt8]] {
        try [values.require("first", .bytes), values.optional("second", .bytes)].compactMap {
            $0.map { ("WebAuthn PRF\0".bytes + $0).sha256 }
        }
    }
}
