import LatchkeyCoding
import TestTraits
import Testing

@testable import LatchkeyStore

/// Schema 6 kept a sheet's device beside each code, and an invitation's maker in its terms.
@Suite(.heavy) struct LifecycleMigrationTests {
    private static let rows: [SQL] = [
        """
        INSERT INTO users (id, username, username_key, origin, disabled, admin, created_at) VALUES
        ('ada', 'ada', 'ada', 'admin', 0, 0, 10), ('bob', 'bob', 'bob', 'admin', 0, 0, 20), ('root', 'root', 'root', 'admin', 0, 1, 30)
        """,
        """
        INSERT INTO credentials (id, user_id, kind, name, public_key, sign_count, synced, details, created_at)
        VALUES ('key', 'ada', 'webauthn', 'Key', \([UInt8]([1])), 7, 0, '{}', 10)
        """,
        "INSERT INTO devices (id, key_thumbprint, platform, name, created_at, last_seen_at) VALUES ('d', 'k', 'ios', 'Phone', 1, 1)",
        "INSERT INTO device_users (device_id, user_id, active, tied_at, revoked_at) VALUES ('d', 'ada', 0, 1, 600)",
        """
        INSERT INTO recovery_codes (code_hash, user_id, device_id) VALUES
        (\([UInt8]([1])), 'ada', 'd'), (\([UInt8]([2])), 'ada', 'd'), (\([UInt8]([3])), 'bob', NULL)
        """,
        "INSERT INTO audit (occurred_at, event, user_id, details) VALUES (500, 'recovery.codes_made', 'ada', '{}')",
        """
        INSERT INTO audit (occurred_at, event, user_id, details) VALUES
        (10, 'credential.added', 'ada', '{"credential_id":"key"}'), (11, 'credential.removed', 'ada', '{"credential_id":"key"}'),
        (21, 'credential.added', 'bob', '{"credential_id":"lost"}'), (22, 'credential.removed', 'bob', '{"credential_id":"lost"}'),
        (23, 'credential.added', 'bob', '{"credential_id":"on a phone"}'), (31, 'credential.added', 'root', '{}')
        """,
    ]
    private static let terms = [
        #"{"inviter":"key"}"#, #"{"inviter":"gone"}"#, #"{"admin":"root"}"#, #"{"admin":"bob"}"#,
        #"{"client_id":"app"}"#,
    ]

    private func migrated(_ place: Place) async throws -> any Database {
        let database = try place.open()
        try await database.writeAlone { transaction in
            try transaction.migrate(steps: Array(Migrations.steps.prefix(6)))
            for row in Self.rows { try transaction.run(row) }
            for (number, terms) in zip(UInt8(0xA0)..., Self.terms) {
                try transaction.run(
                    """
                    INSERT INTO invitations (token_hash, user_id, reason, used, expires_at, terms)
                    VALUES (\([number]), 'ada', 'account', 0, 9000, \(terms))
                    """)
            }
        }
        try await database.migrate()
        return database
    }

    /// Or a trusted issuer could vouch for them as for users who have never enrolled.
    @Test(arguments: Engine.all) func usersWhoLostACredentialEarlierAreKnownToHave(engine: Engine) async throws {
        let place = try Place(engine)
        let (hasLost, times) = try await migrated(place).read { transaction in
            try (
                ["ada", "bob", "root"].map(transaction.hasLostCredential),
                ["key", "lost", "on a phone"].map { try transaction.endedAt(.credential, id: $0) }
            )
        }
        // The audit trail knows nothing of what was on Ada's revoked phone.
        #expect(hasLost == [true, true, false])
        #expect(times == [nil, 22, 23])
    }

    @Test(arguments: Engine.all) func codesBecomeASheetThatKnowsItsDevice(engine: Engine) async throws {
        let place = try Place(engine)
        let (sheets, descents, link) = try await migrated(place).read { transaction in
            try (
                [[1], [2], [3]].map(transaction.usableRecoverySheet), transaction.descents(toUser: "ada", after: 0),
                transaction.deviceLink(deviceID: "d", userID: "ada")
            )
        }
        let device = Access(.device, "d", of: "ada")
        #expect(sheets.map(\.?.userID) == ["ada", "ada", "bob"] && sheets.map(\.?.createdAt) == [500, 500, 20])
        #expect(sheets.map { $0?.origin.makers.map(\.access) } == [[device], [device], []])
        #expect(descents.map { [$0.maker.access, $0.made] } == [[device, sheets[0]?.access]])
        #expect(link?.retiredAt == 600)
        withExtendedLifetime(place) {}
    }

    @Test(arguments: Engine.all) func anInvitationKeepsItsMakerOrEndsWithIt(engine: Engine) async throws {
        let place = try Place(engine)
        let (open, descents) = try await migrated(place).read { transaction in
            try (
                transaction.openInvitations(userID: "ada", at: 0),
                ["ada", "root"].flatMap { try transaction.descents(fromUser: $0, after: .max) }
            )
        }
        let makers = [Access(.credential, "key", of: "ada"), .role(of: "root")]
        #expect(open.map(\.id) == ["a0", "a2", "a4"] && open.last?.terms.clientID == "app")
        #expect(open.flatMap(\.origin.makers).map(\.access) == makers)
        #expect(descents.map(\.maker.access) == makers && descents.map(\.made.id) == ["a0", "a2"])
        withExtendedLifetime(place) {}
    }
}
