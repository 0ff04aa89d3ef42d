import LatchkeyCore

/// Adds headers to a request. It is called for each try, since a proof is good only once.
typealias RequestDecoration = @Sendable (inout HTTPHeaders) async throws -> Void
