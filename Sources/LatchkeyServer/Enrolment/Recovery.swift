import LatchkeyCoding
import LatchkeyCore
import LatchkeyIdentity

/// Where a recovery code is exchanged for an invitation.
struct Recovery: Sendable {
    let recoveryCodes: RecoveryCodes
    let pages: Pages

    func show(_: Request) -> HTTPResponse {
        pages.page("Use a recovery code", Templates.recover, [:], script: "enrol.js")
    }

    func redeem(_ request: Request) async throws -> HTTPResponse {
        let code = try request.json().require("code", .string)
        return .json(try await recoveryCodes.redeem(code, context: request.context).reply())
    }
}
