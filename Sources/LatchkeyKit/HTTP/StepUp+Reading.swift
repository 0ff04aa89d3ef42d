import LatchkeyCoding
import LatchkeyCore

extension StepUp {
    /// Reads the demand in a reply, for code that makes its own requests. Nil when there is none.
    public init?(_ response: HTTPResponse) {
        let challenge = response.challenge
        guard challenge["error"] == "insufficient_user_authentication" else { return nil }
        self.init(
            maximumAge: challenge["max_age"].flatMap { UInt32($0) }.map { .seconds($0) },
            acrValues: challenge["acr_values"]?.split(atByte: " ") ?? [],
            scopes: [Scope](spaceSeparated: challenge["scope"] ?? ""))
    }
}
