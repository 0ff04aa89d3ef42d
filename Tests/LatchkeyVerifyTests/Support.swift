import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyTesting
import LatchkeyVerify
import TestSupport
import Testing

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// The time at which the tests' own messages are verified.
let testTime = TestClock().now

/// One change to a sound message, and the refusal that it must cause. Without a code, the change is harmless.
struct Spoiler<Subject>: Sendable, CustomTestStringConvertible {
    let testDescription: String
    let code: VerificationError.Code?
    let apply: @Sendable (inout Subject) throws -> Void

    init(_ name: String, _ code: VerificationError.Code?, _ apply: @escaping @Sendable (inout Subject) throws -> Void) {
        testDescription = name
        self.code = code
        self.apply = apply
    }

    func run<Result>(on sound: Subject, _ verify: (Subject) async throws -> Result) async throws {
        var subject = sound
        try apply(&subject)
        let error = try await refusal { try await verify(subject) }
        #expect(error?.code == code, "\(error?.reason ?? "accepted")")
    }
}

/// Nil when `body` succeeds. An error of another type fails the test.
func refusal<Result>(of body: () async throws -> Result) async throws -> VerificationError? {
    do {
        _ = try await body()
        return nil
    } catch let error as VerificationError {
        return error
    }
}

/// Answers each request with a closure, and remembers it.
final class ScriptedTransport: HTTPTransport {
    let answer: Locked<@Sendable (HTTPRequest) throws -> HTTPResponse>
    let requests = Locked<[HTTPRequest]>([])

    init(_ answer: @escaping @Sendable (HTTPRequest) throws -> HTTPResponse) {
        self.answer = Locked(answer)
    }

    var requestCount: Int { requests.withLock { $0.count } }

    func serve(_ text: String, status: Int = 200) {
        answer.withLock { $0 = { _ in HTTPResponse(status: status, body: Data(text.utf8)) } }
    }

    func send(_ request: HTTPRequest) async throws -> HTTPResponse {
        requests.withLock { $0.append(request) }
        return try answer.withLock { $0 }(request)
    }
}

extension TestCertificate {
    static func makeRoot() throws -> Issued { try TestCertificate("Root", extensions: [authority()]).issued() }

    static func host(_ name: String) -> TestCertificate {
        TestCertificate(
            "Host", extensions: [makeExtension(.oid(2, 5, 29, 17), .sequence([DER(.implicit(2), name.bytes)]))])
    }
}

extension TestCertificate.Issued {
    var roots: TrustRoots { get throws { try TrustRoots(pem: pem) } }

    /// A JWS with this chain as its `x5c`.
    func jws(_ claims: JSON.Object, signedBy signer: PrivateKey? = nil) throws -> String {
        try UnsignedJWT(.es256, header: JSON.Object(["x5c": chain.map(\.base64)]), claims: claims).signed(
            by: signer ?? key)
    }
}

extension KeyAttestation {
    var bytes: [UInt8] { if case .appAttest(let bytes) = content { bytes } else { [] } }
    var chain: [[UInt8]] { if case .androidChain(let chain) = content { chain } else { [] } }
}

extension [UInt8] {
    /// Changes the last bit, which in a certificate or a signature spoils only the signature.
    var flipped: [UInt8] { dropLast() + suffix(1).map { $0 ^ 1 } }

    /// Copies that are cut short or have one byte changed, all along the length.
    func damaged(every step: Int) -> [[UInt8]] {
        stride(from: 0, to: count, by: step).flatMap { index -> [[UInt8]] in
            var changed = self
            changed[index] ^= 0x81
            return [Array(self[..<index]), changed]
        }
    }
}

extension JSON.Object {
    var time: Date { get throws { try optional("at", .string).map { try Date($0, strategy: .iso8601) } ?? testTime } }
}
