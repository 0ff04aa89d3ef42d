import LatchkeyCoding
import LatchkeyCore
import LatchkeySecurityKey

extension EmulatedKey {
    /// Section 6.8.
    mutating func manageCredentials(_ request: CBOR, owed: Series?) throws -> CBOR? {
        let number = try UInt8(exactly: request.field(1, \.quantity))
        guard let subcommand = number.flatMap(CredentialSubcommand.init) else { throw CTAPStatus.invalidSubcommand }
        if subcommand == .nextParty || subcommand == .nextCredential {
            return try next(of: owed, command: .credentialManagement, subcommand: subcommand)
        }
        let parameters = try request.optionalField(2, \.asMap) ?? [:]
        let index = credentials.firstIndex { $0.user != nil && $0.id == parameters[2]?["id"]?.bytes }
        let rpIDHash = subcommand == .firstCredential ? parameters[1]?.bytes : index.map { credentials[$0].rpIDHash }
        try authorize(
            .manageCredentials, proof: request[4], protocolNumber: request[3],
            message: [subcommand.rawValue] + (request[2]?.encoded ?? []), rpIDHash: rpIDHash)
        switch subcommand {
        case .metadata:
            return [1: .quantity(discoverable.count), 2: .quantity(Self.discoverableCapacity - discoverable.count)]
        case .firstParty:
            var seen = Set<[UInt8]>()
            let replies = discoverable.filter { seen.insert($0.rpIDHash).inserted }
                .map { [3: ["id": $0.rpID.map(CBOR.text)], 4: .bytes($0.rpIDHash)] as CBOR }
            return try begin(
                Series(command: .credentialManagement, subcommand: .nextParty, replies: replies[...]), totalKey: 5)
        case .firstCredential:
            let rpIDHash = try parameters.field(1, \.bytes)
            let replies = discoverable.filter { $0.rpIDHash == rpIDHash }.map(Self.describe)
            return try begin(
                Series(command: .credentialManagement, subcommand: .nextCredential, replies: replies[...]), totalKey: 9)
        case .delete:
            guard let index else { throw CTAPStatus.noCredentials }
            credentials.remove(at: index)
        default:
            let user = try parameters.field(3, CreationOptions.User.init(ctap:))
            guard let index else { throw CTAPStatus.noCredentials }
            guard user.id == credentials[index].user?.id else { throw CTAPStatus.invalidParameter }
            credentials[index].user = user
        }
        return nil
    }

    private static func describe(_ credential: Credential) -> CBOR {
        [
            6: credential.user?.ctap, 7: .descriptor(credential.id), 8: credential.publicKey,
            10: .quantity(credential.protection), 11: credential.largeBlobKey.map(CBOR.bytes),
        ]
    }
}
