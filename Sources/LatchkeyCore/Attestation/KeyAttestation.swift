import LatchkeyCoding

/// A platform's signed statement about a key, not yet verified: the value of `key_attestation`.
public struct KeyAttestation: Sendable, Equatable {
    package enum Content: Sendable, Equatable {
        case appAttest([UInt8])
        case androidChain([[UInt8]])
    }

    package let content: Content

    /// An App Attest attestation or assertion, as the system returns it.
    public static func appAttest(_ bytes: [UInt8]) -> Self { Self(content: .appAttest(bytes)) }

    /// An Android key's DER certificates, leaf first.
    public static func androidChain(_ certificates: [[UInt8]]) -> Self { Self(content: .androidChain(certificates)) }
}

extension KeyAttestation: JSONRepresentable {
    /// A string is Apple's, and a list is Android's.
    package init(json: JSON) throws {
        if let bytes = JSON.Shape.bytes.read(json) {
            content = .appAttest(bytes)
        } else if let chain = JSON.Shape.list(of: .bytes).read(json) {
            content = .androidChain(chain)
        } else {
            throw MalformedInput("\"key_attestation\" must be base64, or a list of certificates in base64")
        }
    }

    package var json: JSON {
        switch content {
        case .appAttest(let bytes): bytes.base64URL.json
        case .androidChain(let chain): chain.map(\.base64).json
        }
    }

    /// IT-Wallet sends one base64 string for both. It holds a CBOR map, or base64 certificates joined by commas.
    package init(itWallet text: String) throws {
        let bytes = try [UInt8](anyBase64: text)
        guard let first = bytes.first else { throw MalformedInput("\"key_attestation\" is empty") }
        content =
            try first >> 5 == 5
            ? .appAttest(bytes)
            : .androidChain(String(decoding: bytes, as: UTF8.self).split(atByte: ",").map([UInt8].init(anyBase64:)))
    }

    package var itWallet: String {
        switch content {
        case .appAttest(let bytes): bytes.base64
        case .androidChain(let chain): chain.map(\.base64).joined(separator: ",").bytes.base64
        }
    }
}
