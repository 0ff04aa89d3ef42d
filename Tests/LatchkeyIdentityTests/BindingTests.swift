import LatchkeyIdentity
import LatchkeyStore
import Testing

struct BindingTests {
    private static func instance(_ id: String, key: String) -> AttestedInstance {
        AttestedInstance(id: id, deviceID: "device", level: .tee, keyThumbprint: key)
    }

    private let rightful = TestSender(keyThumbprint: "dpop", instance: instance("instance", key: "cnf"))

    @Test func eachPartOfABindingMustBeProved() {
        var binding = rightful.binding
        binding.instanceKey = "cnf"
        func mismatch(_ spoil: (inout TestSender) -> Void) -> SenderBinding.Mismatch? {
            var sender = rightful
            spoil(&sender)
            return binding.mismatch(with: sender)
        }
        #expect(mismatch { _ in } == nil)
        #expect(mismatch { $0.clientID = "other" } == .client)
        #expect(mismatch { $0.keyThumbprint = "other" } == .key)
        #expect(mismatch { $0.keyThumbprint = nil } == .key)
        #expect(mismatch { $0.instance = Self.instance("other", key: "cnf") } == .instance)
        #expect(mismatch { $0.instance = Self.instance("instance", key: "other") } == .instance)
        #expect(mismatch { $0.instance = nil } == .instance)
    }

    @Test func aPartThatIsNotBoundAsksForNothing() {
        #expect(SenderBinding(clientID: "app").admits(rightful))
        #expect(rightful.appBinding.admits(TestSender(keyThumbprint: "next", instance: rightful.instance)))
    }

    @Test(arguments: [
        (" ADA ", true), ("Ａｄａ", true), ("a\u{200B}da", true), ("ada2", false), ("аda", false), ("ada\0", false),
    ])
    func aHintNamesItsUserInAnyCaseOrForm(hint: String, isAda: Bool) {
        #expect(ExpectedUser(username: UsernameKey(hint)).matches(userID: "1", username: UsernameKey("Ada")) == isAda)
    }

    @Test func aKnownUserAndAHintMustBothBeMet() {
        let expected = ExpectedUser(id: "1", username: UsernameKey("ada"))
        #expect(expected.matches(userID: "1", username: UsernameKey("ada")))
        #expect(!expected.matches(userID: "2", username: UsernameKey("ada")))
        #expect(!expected.matches(userID: "1", username: UsernameKey("bob")))
    }
}
