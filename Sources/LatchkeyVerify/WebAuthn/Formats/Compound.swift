#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension AttestationStatement {
    /// Section 8.9. Every part has to be sound; one that is trusted is enough.
    func verifyCompound(at time: Date) throws -> [TrustPath] {
        let parts = try members.array.required("the list of statements")
        try require((2...4).contains(parts.count), "a compound statement must have 2 to 4 parts")
        return try parts.flatMap { part in
            let format = try (part["fmt"]?.text).required("a part's fmt")
            try require(format != "compound", "a compound statement may not hold another")
            return try Self(members: part["attStmt"].required("a part's attStmt"), object: object)
                .verify(as: format, at: time)
        }
    }
}
