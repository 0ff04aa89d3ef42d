import LatchkeyCoding

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// What Google Play says about an app's device and user.
public struct PlayIntegrityVerdict: Sendable {
    private static let maximumAge = 15.0 * 60
    private static let maximumSkew = 60.0

    package let state: PlayIntegrityState
    /// The broken rules of a report-only policy.
    public let violations: [VerificationError]

    /// Such as `MEETS_DEVICE_INTEGRITY`.
    public var deviceLabels: [String] { state.deviceLabels }
    /// Whether the user got the app from Google Play.
    public var isLicensed: Bool { state.isLicensed }
    public var appVersion: Int64? { state.appVersion }

    init(judging payload: JSON.Object, app: AndroidApp, clientDataHash: [UInt8], at time: Date) throws {
        try Self.checkRequest(payload.require("requestDetails", .object), app: app, hash: clientDataHash, at: time)
        let build = try payload.require("appIntegrity", .object)
        let device = try payload.optional("deviceIntegrity", .object)
        state = try PlayIntegrityState(
            isAppEvaluated: Self.checkBuild(build, is: app),
            deviceLabels: device?.optional("deviceRecognitionVerdict", .strings) ?? [],
            isLicensed: payload["accountDetails"]?["appLicensingVerdict"] == .string("LICENSED"),
            appVersion: build.optional("versionCode", .decimal))
        violations = try app.policy.judge(state)
    }

    /// False when Google has not evaluated the app. It then names no package or certificate.
    private static func checkBuild(_ build: JSON.Object, is app: AndroidApp) throws -> Bool {
        // Google's JSON leaves out an enum's first value.
        let recognition = try build.optional("appRecognitionVerdict", .string) ?? "UNKNOWN"
        if ["UNEVALUATED", "UNKNOWN"].containsSameBytes(as: recognition) { return false }
        try check(
            recognition.isSameBytes(as: "PLAY_RECOGNIZED"), .appNotRecognized,
            "Google Play's verdict on the app is \(recognition.quoted)")
        try check(
            app.matches(
                packageNames: [build.require("packageName", .string)],
                certificateDigests: build.require("certificateSha256Digest", .list(of: .bytes))),
            .appMismatch, "Google Play recognised another package or signing certificate")
        return true
    }

    private static func checkRequest(_ request: JSON.Object, app: AndroidApp, hash: [UInt8], at time: Date) throws {
        try check(
            request.require("requestPackageName", .string).isSameBytes(as: app.packageName), .appMismatch,
            "another package asked for the Play Integrity token")
        let isBound =
            try request.optional("requestHash", .string).map([hash.hex, hash.base64URL].containsSameBytes)
            ?? (request.optional("nonce", .bytes) == hash)
        try check(isBound && !hash.isEmpty, .challengeMismatch, "the Play Integrity token is for other client data")
        let age = try time.timeIntervalSince1970 - Double(request.require("timestampMillis", .decimal)) / 1000
        try check(
            (-maximumSkew...maximumAge).contains(age), .tokenExpired,
            "the Play Integrity token is not from the last 15 minutes")
    }
}

extension JSON.Shape<Int64> {
    /// Google writes 64-bit numbers as strings.
    fileprivate static var decimal: Self { Self("a whole number") { $0.integer ?? $0.string.flatMap { Int64($0) } } }
}
