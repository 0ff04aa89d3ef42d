import LatchkeyCoding
import LatchkeyCrypto

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension AttestationStatement {
    private static let safetyNetHost = "attest.android.com"
    private static let safetyNetWindow = 300.0

    /// Section 8.5.
    func verifySafetyNet(at time: Date) throws -> TrustPath {
        try require(members["ver"]?.text?.isEmpty == false, "the statement has no version")
        let jws = try UnverifiedJWT(String(decoding: bytes("response"), as: UTF8.self))
        let (claims, chain) = try jws.claimsSignedByOwnChain()
        try require(chain[0].isIssued(toHost: Self.safetyNetHost), "the response is not from \(Self.safetyNetHost)")
        try require(
            claims.require("nonce", .bytes) == object.signedBytes.sha256, "the response is for another ceremony")
        // Any app can ask SafetyNet to sign a nonce, but only Play services is the authenticator.
        try require(
            claims.require("apkPackageName", .string).isSameBytes(as: "com.google.android.gms"),
            "the response was not requested by Google Play services")
        try require(claims["ctsProfileMatch"] == .bool(true), "the device failed Android's compatibility check")
        let age = try time.timeIntervalSince1970 - Double(claims.require("timestampMs", .integer)) / 1000
        try require(abs(age) <= Self.safetyNetWindow, "the response is not from the last five minutes")
        return TrustPath(certificates: chain)
    }
}
