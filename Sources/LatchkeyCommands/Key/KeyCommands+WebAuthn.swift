import LatchkeyCoding
import LatchkeyCore
import LatchkeySecurityKey

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

// The two ceremonies for any WebAuthn server: options in, response out.
extension KeyCommands {
    static let create = ceremony(
        "create", summary: "Answer WebAuthn creation options with a new credential.", options: []
    ) { client, options, origin in
        try await client.createCredential(CreationOptions(json: options), origin: origin).json
    }

    static let get = ceremony(
        "get", summary: "Answer WebAuthn request options with an assertion.", options: [KeyQuestions.userOption]
    ) { client, options, origin in
        try await client.getAssertion(RequestOptions(json: options), origin: origin).json
    }

    private static func ceremony(
        _ name: String, summary: String, options: [Option],
        perform: @escaping @Sendable (SecurityKeyClient, _ options: JSON, _ origin: String) async throws -> JSON
    ) -> Command {
        let origin = Option("origin", "ORIGIN", summary: "The service's web origin. Required.")
        return Command(
            name: name, summary: summary, operands: ["FILE"], options: [origin, KeyDevice.option] + options + [.json]
        ) { invocation in
            let (origin, path) = try (invocation.require("origin"), invocation.operands[0])
            guard let data = FileManager.default.contents(atPath: path) else {
                throw CommandFailure("cannot read \(path)")
            }
            let json = try JSON(parsing: Array(data))
            let client = try await KeyDevice.chosen(in: invocation).client(for: invocation)
            Terminal.result(try await perform(client, json["publicKey"] ?? json, origin).jsonText)
        }
    }
}
