import LatchkeyCoding
import LatchkeyCrypto

/// RFC 7636, with S256 only.
enum PKCE {
    static func challenge(in form: Form, isRequired: Bool) throws -> String? {
        guard let challenge = form["code_challenge"] else {
            guard !isRequired, form["code_challenge_method"] == nil else {
                throw MalformedInput("code_challenge is missing; a native client must use PKCE with S256")
            }
            return nil
        }
        guard form["code_challenge_method"] == "S256" else {
            throw MalformedInput("code_challenge_method must be S256")
        }
        guard (try? [UInt8](base64URL: challenge))?.count == 32 else {
            throw MalformedInput("code_challenge must be a SHA-256 hash in base64url, without padding")
        }
        return challenge
    }

    static func verify(_ verifier: String?, against challenge: String?) throws {
        guard let challenge else {
            // RFC 9700 section 2.1.1: the challenge may have been stripped on the way.
            guard verifier == nil else { throw Refusal.invalidGrant("the code was issued without a code_challenge") }
            return
        }
        guard let verifier, (43...128).contains(verifier.utf8.count), verifier.utf8.allSatisfy(\.isUnreserved) else {
            throw Refusal.invalidGrant("code_verifier must be 43 to 128 unreserved characters")
        }
        guard verifier.bytes.sha256.base64URL.bytes.isSameSecret(as: challenge.bytes) else {
            throw Refusal.invalidGrant("code_verifier does not match the code_challenge")
        }
    }
}
