import LatchkeyCoding

/// Which authenticators a server accepts.
public struct UAFPolicy: Sendable, Equatable {
    /// Alternatives, best first. Each criterion of an alternative needs an authenticator of its own.
    package var accepted: [[MatchCriteria]]
    package var disallowed: [MatchCriteria]

    package init(accepted: [[MatchCriteria]], disallowed: [MatchCriteria] = []) {
        self.accepted = accepted
        self.disallowed = disallowed
    }

    /// Any one of these models.
    public init(accepting models: [AAID]) {
        self.init(accepted: models.isEmpty ? [] : [[MatchCriteria(models: models)]])
    }

    /// Reads the protocol's `Policy` dictionary, as an operator writes it.
    ///
    /// It refuses a member that is not known, and the combinations of members that the protocol forbids.
    public init(json: JSON) throws {
        try self.init(json: json.requireObject("the policy"))
    }

    package init(json: JSON.Object) throws {
        try json.refuseMembers(otherThan: ["accepted", "disallowed"])
        try self.init(json, reading: MatchCriteria.init(strictly:))
    }

    /// Reads another server's policy. Even the specification's examples break the rules on combining members.
    package init(received json: JSON.Object) throws {
        try self.init(json, reading: MatchCriteria.init(json:))
    }

    private init(_ json: JSON.Object, reading read: (JSON.Object) throws -> MatchCriteria) throws {
        accepted = try json.require("accepted", .filledList(of: .filledList(of: .object, atMost: 8)))
            .map { try $0.map(read) }
        disallowed = try (json.optional("disallowed", .list(of: .object)) ?? []).map(read)
    }

    package func rulesOut(_ candidate: MatchCriteria.Candidate) -> Bool {
        disallowed.contains { $0.matches(candidate) }
    }

    /// For each criterion of one alternative, the index of the candidate that meets it. Nil if they cannot all be met.
    ///
    /// Taking the first match for each could use up the only candidate that a later criterion accepts, so earlier
    /// choices are moved aside where that helps (bipartite matching by augmenting paths).
    package func assignment(of candidates: [MatchCriteria.Candidate], to alternative: [MatchCriteria]) -> [Int]? {
        let allowed = candidates.indices.filter { !rulesOut(candidates[$0]) }
        let options = alternative.map { criteria in allowed.filter { criteria.matches(candidates[$0]) } }
        var criterionOf: [Int: Int] = [:]
        func place(_ criterion: Int, tried: inout Set<Int>) -> Bool {
            for candidate in options[criterion] where tried.insert(candidate).inserted {
                if let holder = criterionOf[candidate], !place(holder, tried: &tried) { continue }
                criterionOf[candidate] = criterion
                return true
            }
            return false
        }
        for criterion in alternative.indices {
            var tried = Set<Int>()
            guard place(criterion, tried: &tried) else { return nil }
        }
        return criterionOf.sorted { $0.value < $1.value }.map(\.key)
    }
}

extension UAFPolicy: JSONRepresentable {
    package var json: JSON { JSON.Object(["accepted": accepted, "disallowed": disallowed.unlessEmpty]).json }
}
