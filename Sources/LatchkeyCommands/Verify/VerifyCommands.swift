import LatchkeyCoding
import LatchkeyCore
import LatchkeyVerify

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

enum VerifyCommands {
    static let all = [webAuthn, appAttest, androidKey, receipt]

    static let timeOption = Option("at", "TIME", summary: "Verify as of this ISO 8601 time, and not as of now.")

    static func rootOption(_ summary: String) -> Option {
        Option("root", "PEM-FILE", repeatable: true, summary: summary)
    }
}

extension Invocation {
    /// The time of `--at`. A day alone, or a time without a zone, is in UTC.
    func verificationTime() throws -> Date {
        try value("at", as: "an ISO 8601 time, like 2026-12-01T09:30:00Z") { try Date(strictISO8601: $0.trimmed) }
            ?? Date()
    }

    func requireBase64(_ name: String) throws -> [UInt8] {
        _ = try require(name)
        return try value(name, as: "base64") { try [UInt8](anyBase64: $0) } ?? []
    }

    func trustRoots() throws -> TrustRoots {
        try values("root").reduce(TrustRoots()) { roots, path in
            let text = try TextFile.read(path)
            do {
                return try roots + TrustRoots(pem: text)
            } catch {
                throw CommandFailure("cannot use \(path) as a root: \(error)")
            }
        }
    }
}

extension Date {
    /// Foundation's own parser takes 31 February, and text after the time.
    fileprivate init?(strictISO8601 text: String) throws {
        let pattern = /(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:[.,]\d+)? ?(?:Z|([+-][012]\d):?([0-5]\d)?)?)?/
        guard let match = try pattern.asciiOnlyDigits().ignoresCase().wholeMatch(in: text) else { return nil }
        let (_, day, minute, second, zoneHours, zoneMinutes) = match.output
        let digits = "\(day)\(minute ?? "0000")\(second ?? "00")".bytes.filter(\.isASCIIDigit)
        guard let local = Date(certificateTime: DER(.universal(24), digits + "Z".bytes)) else { return nil }
        let offset = abs(Double(zoneHours ?? "") ?? 0) * 3600 + (Double(zoneMinutes ?? "") ?? 0) * 60
        self = zoneHours?.first == "-" ? local + offset : local - offset
    }
}
