import LatchkeyCoding

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Something that the SDK has to say to a person, apart from the language that it is said in.
///
///     catch { show(UserMessage(error).text()) }
///
/// To add a language or change a wording, pass your own tables to `text`, or use `rawValue` as a key in your app's
/// string catalogue.
public struct UserMessage: RawRepresentable, Sendable, Hashable {
    public let rawValue: String

    public init(rawValue: String) {
        self.rawValue = rawValue
    }

    /// What to tell the user about any error. It never holds text from a server.
    public init(_ error: any Error) {
        self = error is CancellationError ? .cancelled : (error as? any UserFacingError)?.userMessage ?? .failed
    }

    /// The text in the first of the languages that has it, or else in English.
    ///
    /// - Parameters:
    ///   - languages: BCP 47 tags, best first.
    ///   - translations: Your own, by language tag in lower case. They beat the SDK's.
    public func text(
        in languages: [String] = Locale.preferredLanguages, translations: [String: [UserMessage: String]] = [:]
    ) -> String {
        let tags = (languages + ["en"]).flatMap { language in
            let parts = language.asciiLowercased.replacing("_", with: "-").split(atByte: "-")
            return parts.indices.reversed().map { parts[...$0].joined(separator: "-") }
        }
        return tags.firstResult { translations[$0]?[self] ?? Self.tables[$0]?[self] } ?? rawValue
    }

    static let tables = ["en": english, "de": german]
}

/// An error that can be put to a person. Its `localizedDescription` is that message.
public protocol UserFacingError: LocalizedError {
    /// What to tell the user.
    var userMessage: UserMessage { get }
}

extension UserFacingError {
    public var errorDescription: String? { userMessage.text() }
}
