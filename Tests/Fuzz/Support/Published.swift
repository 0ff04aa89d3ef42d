import LatchkeyCoding
import LatchkeyCore
import TestSupport

/// Picks seeds out of other people's vectors. Without those, there are none.
enum Published {
    static let webAuthn = ["webauthn/devices", "webauthn/w3c"]

    static func files(in folders: [String]) throws -> [JSON] {
        try folders.flatMap(Vectors.names).map(Vectors.json)
    }

    /// The members of these names, at any depth.
    static func values(_ names: [String], in folders: [String]) throws -> [JSON] {
        var (unseen, found) = (try files(in: folders), [JSON]())
        while let next = unseen.popLast() {
            found += names.compactMap { next[$0] }
            unseen += next.array ?? next.object?.members.map(\.value) ?? []
        }
        return found
    }

    /// The same members, where they hold base64 or a list of it.
    static func bytes(_ names: [String], in folders: [String]) throws -> [[UInt8]] {
        try values(names, in: folders).flatMap { $0.array ?? [$0] }.compactMap(JSON.Shape.bytes.read)
    }
}
