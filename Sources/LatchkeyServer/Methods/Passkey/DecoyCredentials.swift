import LatchkeyCoding
import LatchkeyCrypto
import LatchkeyStore
import LatchkeySupport

/// Credential IDs that are listed for a name without credentials, so that the list does not tell who has an account.
///
/// Each ends in a MAC of the rest, by which registration refuses it as it would a real one.
struct DecoyCredentials: Sendable {
    private static let markByteCount = 8

    let keyedHash: KeyedHash

    /// One or two IDs of usual lengths, always the same for a name.
    func ids(for username: UsernameKey) -> [[UInt8]] {
        let dice = keyedHash.hash("decoy shape", username.text).map(Int.init)
        return (0..<(dice[0] < 64 ? 2 : 1)).map { index in
            let bytes = ["a", "b"].flatMap { keyedHash.hash("decoy", username.text, String(index), $0) }
            return marked(bytes.prefix([16, 20, 32, 48, 64][dice[index + 1] % 5] - Self.markByteCount))
        }
    }

    func contains(_ id: [UInt8]) -> Bool { id.isSameSecret(as: marked(id.dropLast(Self.markByteCount))) }

    private func marked(_ body: ArraySlice<UInt8>) -> [UInt8] {
        Array(body) + keyedHash.hash("decoy mark", body.hex).prefix(Self.markByteCount)
    }
}
