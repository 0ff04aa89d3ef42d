import LatchkeyCoding
import LatchkeyCore

/// Another vendor's Authenticator-Specific Module, reached through the JSON of the FIDO UAF ASM API.
///
///     let asm = ExternalASM { request in try await vendorModule.process(request) }
///     client.authenticators += try await asm.authenticators()
public struct ExternalASM: Sendable {
    private static let disconnected: Int64 = 0x0B
    private static let reconnectionTries = 3
    private static let codes: [Int64: UAFError.Code] = [
        0x02: .authenticatorAccessDenied, 0x03: .userCancelled, 0x04: .invalidTransactionContent,
        0x09: .keyDisappearedPermanently, disconnected: .noSuitableAuthenticator, 0x0E: .userNotResponsive,
        0x0F: .insufficientAuthenticatorResources, 0x10: .userLockout, 0x11: .userNotEnrolled,
    ]

    private let clock: any WallClock
    private let exchange: @Sendable (String) async throws -> String

    /// `exchange` delivers one `ASMRequest`, and returns its `ASMResponse`.
    public init(clock: any WallClock = SystemClock(), exchange: @escaping @Sendable (String) async throws -> String) {
        self.clock = clock
        self.exchange = exchange
    }

    /// Those that the module has now. Ask again when one may have been plugged in.
    public func authenticators() async throws -> [any UAFAuthenticator] {
        try await send(JSON.Object(["requestType": "GetInfo"])) { data in
            try data.require("Authenticators", .list(of: .object)).map { json in
                let versions = try json.require("asmVersions", .filledList(of: .object)).map(UAFVersion.init(json:))
                return try Member(
                    asm: self, index: json.require("authenticatorIndex", .integer),
                    version: versions.filter(UAFVersion.supported.contains).max() ?? versions[0],
                    described: UAFAuthenticatorInfo(json: json))
            }
        }
    }

    private func send<Value>(_ request: JSON.Object, reading read: (JSON.Object) throws -> Value) async throws -> Value
    {
        do {
            var response = try await JSON.Object(parsing: exchange(request.jsonText).utf8)
            for _ in 0..<Self.reconnectionTries where response["statusCode"]?.integer == Self.disconnected {
                try await clock.sleep(for: .seconds(1))
                response = try await JSON.Object(parsing: exchange(request.jsonText).utf8)
            }
            let status = try response.require("statusCode", .integer)
            guard status == 0 else { throw UAFError(Self.codes[status] ?? .unknown, "the ASM's status is \(status)") }
            return try read(response.optional("responseData", .object) ?? JSON.Object())
        } catch let error as MalformedInput {
            throw UAFError(.unknown, "the ASM's response is not well formed: \(error)")
        }
    }

    private struct Member: UAFAuthenticator {
        let asm: ExternalASM
        let index: Int64
        let version: UAFVersion
        let described: UAFAuthenticatorInfo

        func info() -> UAFAuthenticatorInfo { described }

        func registrations(appID: String) async throws -> [UAFRegistration] {
            try await asm.send(request("GetRegistrations")) { data in
                try (data.optional("appRegs", .list(of: .object)) ?? [])
                    .filter { $0["appID"]?.string?.isSameBytes(as: appID) == true }
                    .flatMap { try $0.require("keyIDs", .list(of: .bytes)) }.map { UAFRegistration(keyID: $0) }
            }
        }

        func register(_ username: String, attestationType: UInt16, context: UAFOperationContext) async throws
            -> UAFAssertionEnvelope
        {
            try await assertion(
                "Register", JSON.Object(["username": username, "attestationType": Int(attestationType)]), context)
        }

        func authenticate(keyIDs: [[UInt8]], transaction: UAFTransaction?, context: UAFOperationContext) async throws
            -> UAFAssertionEnvelope
        {
            let arguments = JSON.Object(["keyIDs": keyIDs.map(\.base64URL), "transaction": transaction.map { [$0] }])
            return try await assertion("Authenticate", arguments, context)
        }

        /// Key by key, since a module of version 1.0 knows no wildcard.
        func deregister(appID: String, keyID: [UInt8]?) async throws {
            for key in try await registrations(appID: appID) {
                if let keyID, keyID != key.keyID { continue }
                let arguments = JSON.Object(["appID": appID, "keyID": key.keyID.base64URL])
                try await asm.send(request("Deregister", arguments)) { _ in }
            }
        }

        private func assertion(_ type: String, _ arguments: JSON.Object, _ context: UAFOperationContext) async throws
            -> UAFAssertionEnvelope
        {
            let common = JSON.Object(["appID": context.appID, "finalChallenge": context.finalChallenge])
            return try await asm.send(
                request(type, common.merging(arguments), extensions: context.extensions),
                reading: UAFAssertionEnvelope.init(json:))
        }

        private func request(_ type: String, _ arguments: JSON.Object? = nil, extensions: [UAFExtension] = [])
            -> JSON.Object
        {
            JSON.Object([
                "requestType": type, "asmVersion": version, "authenticatorIndex": index, "args": arguments,
                "exts": extensions.unlessEmpty,
            ])
        }
    }
}
