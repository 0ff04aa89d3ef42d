import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyVerify
import TestSupport
import Testing

/// Servers keep these texts, so each must stay readable.
struct CodableTests {
    @Test func whatAServerStoresIsReadAndWrittenAlike() throws {
        let key = try PrivateKey(generating: .p256).publicKey.spki
        let samples: [(type: any Codable.Type, text: String)] = [
            (CredentialRecord.self, #"{"id": [1], "userHandle": [2], "publicKey": [3], "signCount": 4}"#),
            (AppAttestKey.self, #"{"publicKey": \#(key), "counter": 1, "appID": "A.b", "environment": "production"}"#),
            (
                UAFKey.self,
                """
                {"name": {"aaid": "4C4B#0001", "keyID": [1]}, "owner": "ada", "publicKey": \(key), "algorithm": 2,
                 "attestationType": 15880, "signCounter": 3, "authenticatorVersion": 1,
                 "pngCharacteristics": [{"width": 320}], "attestationChain": [[4]]}
                """
            ),
        ]
        for (type, text) in samples {
            #expect(try recoded(text, as: type) == JSON(parsing: text.utf8), "\(type)")
        }
    }

    @Test func aDamagedKeyOrModelIsRefused() {
        #expect(throws: DecodingError.self) { try recoded("[48, 0]", as: PublicKey.self) }
        #expect(throws: DecodingError.self) { try recoded(#""4C4B""#, as: AAID.self) }
    }
}
