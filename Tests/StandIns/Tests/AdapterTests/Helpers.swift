import Foundation
import LatchkeyApple
import LatchkeyCore
import LatchkeySecurityKey
import Testing

/// The code of the error that is thrown, or nil.
func failure<Value>(isolation: isolated (any Actor)? = #isolation, _ body: () async throws -> Value) async -> String? {
    do {
        _ = try await body()
        return nil
    } catch {
        let codes = [
            (error as? DeviceError)?.code.rawValue, (error as? SecurityKeyError)?.code.rawValue,
            (error as? TransportError)?.code.rawValue,
        ]
        return codes.compactMap { $0 }.first ?? (error as? PlatformAttestationError)?.code.rawValue
            ?? "\(type(of: error))"
    }
}

func url(_ text: String) throws -> URL { try #require(URL(string: text)) }
