import LatchkeyCoding
import LatchkeyCrypto

/// What a client saw of its TLS connection. The authenticator signs it, so a server can tell that it was not relayed.
public struct UAFChannelBinding: Sendable, Equatable {
    /// The `tls-server-end-point` hash of RFC 5929, in base64url.
    package var serverEndPoint: String?
    /// The server's DER certificate, in base64url.
    package var tlsServerCertificate: String?
    package var tlsUnique: String?
    package var channelIDPublicKey: String?

    /// Pass the DER certificate that the server proved, or nil where there is none.
    public init(serverCertificate: [UInt8]? = nil) {
        tlsServerCertificate = serverCertificate?.base64URL
        serverEndPoint = serverCertificate.flatMap { try? Self.endPointHash(of: $0)?.digest($0).base64URL }
    }

    /// RFC 5929, 4.1: the hash of the certificate's signature, and at least SHA-256. EdDSA has none.
    private static func endPointHash(of certificate: [UInt8]) throws -> Hash? {
        let algorithm = try DER(decoding: certificate).children(atLeast: 2)[1].children(atLeast: 1)
        var identifier = algorithm[0]
        if identifier == .oid(1, 2, 840, 113_549, 1, 1, 10),
            let hash = try algorithm.last?.children().first(where: { $0.tag == .explicit(0) })
        {
            identifier = try hash.children(.explicit(0), atLeast: 1)[0].children(atLeast: 1)[0]
        }
        switch identifier {
        case .oid(1, 3, 101, 112), .oid(1, 3, 101, 113):
            return nil
        case .oid(1, 2, 840, 113_549, 1, 1, 12), .oid(1, 2, 840, 10045, 4, 3, 3), .oid(2, 16, 840, 1, 101, 3, 4, 2, 2):
            return .sha384
        case .oid(1, 2, 840, 113_549, 1, 1, 13), .oid(1, 2, 840, 10045, 4, 3, 4), .oid(2, 16, 840, 1, 101, 3, 4, 2, 3):
            return .sha512
        default:
            return .sha256
        }
    }
}

extension UAFChannelBinding: JSONRepresentable {
    package init(json: JSON.Object) throws {
        // Some clients write an empty string for a binding that they lack.
        func member(_ name: String) throws -> String? {
            try json.optional(name, .string).flatMap { $0 == "" ? nil : $0 }
        }
        serverEndPoint = try member("serverEndPoint")
        tlsServerCertificate = try member("tlsServerCertificate")
        tlsUnique = try member("tlsUnique")
        channelIDPublicKey = try member("cid_pubkey")
    }

    package var json: JSON {
        JSON.Object([
            "serverEndPoint": serverEndPoint, "tlsServerCertificate": tlsServerCertificate, "tlsUnique": tlsUnique,
            "cid_pubkey": channelIDPublicKey,
        ]).json
    }
}
