import LatchkeyCoding
import LatchkeyCore
import Testing

struct PolicyTests {
    static let criteria: [(String, Bool)] = [
        (#""aaid": ["4c4b#0001"]"#, true), (#""aaid": ["ABCD#DEFG"]"#, false), (#""vendorID": ["4c4b"]"#, true),
        (#""vendorID": ["4C4C"]"#, false), (#""keyIDs": ["AQ"]"#, true), (#""keyIDs": ["Ag"]"#, false),
        (#""userVerification": 1023"#, true), (#""userVerification": 2"#, false), (#""userVerification": 1028"#, false),
        (#""keyProtection": 3"#, true), (#""keyProtection": 2"#, false), (#""matcherProtection": 2"#, false),
        (#""attachmentHint": 2"#, false), (#""tcDisplay": 1"#, true), (#""tcDisplay": 4"#, false),
        (#""authenticationAlgorithms": [1, 2]"#, true), (#""authenticationAlgorithms": [1]"#, false),
        (#""assertionSchemes": ["uafv1tlv"]"#, false), (#""attestationTypes": [15879]"#, false),
        (#""authenticatorVersion": 9"#, true), (#""tcDisplay": 1, "keyProtection": 2"#, false),
        (#""exts": [{"id": "x", "data": "", "fail_if_unknown": true}]"#, false),
    ]

    @Test(arguments: criteria)
    func matching(members: String, matches: Bool) throws {
        let json = try object(#"{"accepted": [[{\#(members)}]]}"#)
        let policy = try UAFPolicy(received: json)
        let candidate = MatchCriteria.Candidate(BuiltInUAFModel.pin.traits(isHardwareBacked: false), keyIDs: [[1]])
        #expect(policy.accepted[0][0].matches(candidate) == matches)
        #expect(policy.json == json.json)
    }

    @Test(arguments: [
        "[]", "[[]]", #"[[{"userVerification": 2}]]"#, #"[[{"aaid": ["ABCD#DEFG"]}]]"#,
        #"[[{"aaid": ["ABCD#ABCD"], "tcDisplay": 1}]]"#, #"[[{"aaid": ["ABCD#ABCD"], "keyIds": ["AQ"]}]]"#,
    ])
    func anOperatorsPolicyIsReadStrictly(accepted: String) {
        #expect(throws: MalformedInput.self) { try UAFPolicy(json: object(#"{"accepted": \#(accepted)}"#)) }
    }
}
