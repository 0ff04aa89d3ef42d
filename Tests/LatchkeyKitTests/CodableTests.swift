import LatchkeyCoding
import LatchkeyKit
import LatchkeyUAF
import TestSupport
import Testing

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Apps keep these texts, so each must stay readable.
struct CodableTests {
    private static let samples: [(type: any (Codable & Sendable).Type, text: String)] = [
        (AccessToken.self, #"{"value": "secret", "isBound": true, "expiresAt": 600, "receivedAt": 0}"#),
        (
            Account.Credential.self,
            #"{"id": "c", "kind": "passkey", "name": "Work", "createdAt": 1, "lastUsedAt": 2, "isSynced": true, "model": "M"}"#
        ),
        (
            Account.Grant.self,
            #"{"id": "g", "clientID": "app", "clientName": "App", "scopes": ["openid"], "createdAt": 1, "isCurrent": true}"#
        ),
        (
            Account.Device.self,
            #"{"id": "d", "name": "Phone", "platform": "ios", "createdAt": 1, "lastSeenAt": 2, "isCurrent": false}"#
        ),
        (
            PhoneStatus.self,
            """
            {"deviceID": "d", "name": "Phone", "usernames": ["ada"], "usernamesToEnrolAgain": [],
             "dormantUsernames": ["bob"], "hasPushDestination": true}
            """
        ),
        (
            PhoneInbox.Notice.self,
            #"{"credentialID": "c", "userID": "u", "name": "N", "deviceID": "d", "createdAt": 1}"#
        ),
        (PhonePush.self, #"{"kind": "approval", "offerID": "o"}"#),
        (DeviceCodePrompt.self, #"{"userCode": "ABCD", "url": "https://id.example/device", "expiresAt": 1}"#),
        (UAFRegistration.self, #"{"keyID": [1, 2], "username": "ada", "isPending": false}"#),
        (Invitation.self, #"{"link": "https://id.example/go/app#secret"}"#),
        (Invitation.self, #"{"token": "secret"}"#),
        (JSON.self, #"{"a": [null, true, 1, 1.5, "1", [], {}], "b": {"c": -9223372036854775808}}"#),
    ]

    @Test func whatAnAppStoresIsReadAndWrittenAlike() throws {
        for (type, text) in Self.samples {
            #expect(try recoded(text, as: type) == JSON(parsing: text.utf8), "\(type)")
        }
    }

    @Test func aStepUpSurvivesARestart() throws {
        let demand = StepUp(maximumAge: .seconds(300), acrValues: ["phr"], scopes: ["orders"])
        #expect(try JSONDecoder().decode(StepUp.self, from: JSONEncoder().encode(demand)) == demand)
    }

    @Test(arguments: [#"{"token": "a\r\nb"}"#, #"{"link": "http://id.example/go#a"}"#, "{}"])
    func aDamagedInvitationIsRefused(text: String) {
        #expect(throws: DecodingError.self) { try recoded(text, as: Invitation.self) }
    }

    @Test func deepNestingIsRefused() {
        let text = String(repeating: "[", count: 100) + String(repeating: "]", count: 100)
        #expect(throws: DecodingError.self) { try recoded(text, as: JSON.self) }
    }
}
