import LatchkeyCoding
import LatchkeyCore

struct KeyRotation: Sendable {
    let signingKeys: SigningKeys

    func rotate(_ request: Request) async throws -> HTTPResponse {
        let body = try request.json()
        try body.refuseMembers(otherThan: ["immediately"])
        let signsFrom = try await signingKeys.rotate(
            immediately: body.optional("immediately", .bool) ?? false, context: request.context)
        return .json(JSON.Object(["signs_from": signsFrom]))
    }
}
