import LatchkeyCoding

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension AuthenticatorMetadata {
    /// Keeps one copy of each root. A maker lists the same few for all of its models.
    struct SharedRoots {
        private var known: Set<[UInt8]> = []

        /// Empty for text that is not base64.
        mutating func der(of base64: String) -> [UInt8] {
            known.insert((try? [UInt8](anyBase64: base64)) ?? []).memberAfterInsert
        }
    }

    /// A `MetadataBLOBPayloadEntry`: one model, its statement and its status reports.
    package struct Entry: Sendable {
        private struct Report {
            let status: String
            /// Limits the compromise of an attestation key to the batch under this certificate.
            let certificate: [UInt8]?
        }

        private static let keyCompromise = "ATTESTATION_KEY_COMPROMISE"
        private static let compromises = [
            "REVOKED", "USER_VERIFICATION_BYPASS", keyCompromise, "USER_KEY_REMOTE_COMPROMISE",
            "USER_KEY_PHYSICAL_COMPROMISE",
        ]

        /// Pictures and prose, which make up most of a BLOB.
        private static let unusedMembers = [
            "icon", "iconDark", "providerLogoLight", "providerLogoDark", "legalHeader", "alternativeDescriptions",
        ]

        let aaguid: UUID?
        let keyIdentifiers: [[UInt8]]
        package let aaid: String?
        package let name: String?
        /// The statement without its unused members, for a model that has an AAID.
        package let uafStatement: JSON.Object?
        /// Whether the model keeps its keys in hardware, and never in software alone.
        let protectsKeysInHardware: Bool
        private let encodedRoots: [[UInt8]]
        private let reports: [Report]

        init(_ entry: JSON.Object, sharing roots: inout SharedRoots) throws {
            let statement = try entry.optional("metadataStatement", .object)
            let members = (statement ?? JSON.Object()).merging(entry)
            aaguid = try members.optional("aaguid", JSON.Shape("a UUID") { $0.string.flatMap(UUID.init(uuidString:)) })
            aaid = try members.optional("aaid", .string)
            keyIdentifiers = try (members.optional("attestationCertificateKeyIdentifiers", .strings) ?? [])
                .map([UInt8].init(hex:))
            guard aaguid != nil || aaid != nil || !keyIdentifiers.isEmpty else {
                throw MalformedInput("a metadata statement needs aaguid, aaid or attestationCertificateKeyIdentifiers")
            }
            name = try members.optional("description", .string)
            uafStatement = aaid == nil ? nil : statement.map(Self.withoutUnusedMembers)
            let protection = members["keyProtection"]?.array?.compactMap(\.string) ?? []
            protectsKeysInHardware =
                !protection.contains("software")
                && ["hardware", "tee", "secure_element"].contains(where: protection.contains)
            encodedRoots = try (members.optional("attestationRootCertificates", .strings) ?? [])
                .map { roots.der(of: $0) }
            reports = try (entry.optional("statusReports", .list(of: .object)) ?? []).compactMap { report in
                Self.compromises.first { $0 == report["status"]?.string }.map {
                    Report(status: $0, certificate: try? report.optional("certificate", .bytes))
                }
            }
        }

        /// Read when needed, as a BLOB holds thousands. One that is broken vouches for nothing.
        package var roots: [Certificate] { encodedRoots.compactMap { try? Certificate(der: $0) } }

        func checkRoots() throws {
            guard roots.count == encodedRoots.count else {
                throw MalformedInput("each of \"attestationRootCertificates\" must be a certificate in base64")
            }
        }

        /// The status that speaks against an authenticator with this attestation chain, if there is one.
        ///
        /// A later report lifts nothing: a registration does not prove that the authenticator has been updated.
        package func compromise(of chain: [Certificate]) -> String? {
            reports.first { report in
                guard report.status == Self.keyCompromise,
                    let key = report.certificate.flatMap({ try? Certificate(der: $0) })?.publicKey
                else { return true }
                return chain.contains { $0.publicKey == key || $0.isSigned(by: key) }
            }?.status
        }

        private static func withoutUnusedMembers(_ statement: JSON.Object) -> JSON.Object {
            unusedMembers.reduce(into: statement) { $0[$1] = nil }
        }
    }
}
