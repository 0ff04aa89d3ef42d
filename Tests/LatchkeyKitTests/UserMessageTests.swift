import LatchkeyCoding
import TestSupport
import Testing

@testable import LatchkeyKit

struct UserMessageTests {
    @Test(arguments: UserMessage.tables.keys.sorted()) func everyMessageIsTranslated(language: String) throws {
        let declared = try Repository.text("Sources/LatchkeyKit/Messages/UserMessage+Names.swift").split(
            separator: "rawValue: \""
        )
        .dropFirst().map { UserMessage(rawValue: String($0.prefix { $0 != "\"" })) }
        #expect(UserMessage.tables[language].map { Set($0.keys) } == Set(declared))
    }

    @Test func theFirstLanguageThatHasTheTextWins() {
        let own: [String: [UserMessage: String]] = ["fr": [.wrongPIN: "Code erroné."], "de-ch": [.failed: "Hoppla."]]
        let texts = [["fr-CA", "de"], ["it", "de_CH"], ["it", ""], []].map {
            UserMessage.wrongPIN.text(in: $0, translations: own)
        }
        #expect(texts == ["Code erroné.", "Die PIN ist falsch.", "The PIN is wrong.", "The PIN is wrong."])
        #expect(UserMessage.failed.text(in: ["de-CH"], translations: own) == "Hoppla.")
    }

    @Test func theUsersLanguagesReachTheProvider() async throws {
        let fake = try FakeProvider()
        _ = try await fake.client { $0.languages = ["de-CH", "en"] }.signIn(using: fake.browser)
        #expect(
            [fake.authorization["ui_locales"], fake.requests("/token").last?.headers["Accept-Language"]] == [
                "de-CH en", "de-CH, en",
            ])
    }
}
