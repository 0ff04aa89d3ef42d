import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyTesting
import Testing

@testable import LatchkeySecurityKey

@Suite struct WebAuthnClientTests {
    /// Notes each tap, and lets the next one be another key.
    private struct Phone: SecurityKeyTransport {
        let allowsPromptsWhileConnected = false
        let person: Person
        let taps: Locked<[any SecurityKeyTransport]>

        func connect() async throws -> SecurityKeyConnection {
            person.note("tap")
            let connection = try await taps.withLock { $0.count > 1 ? $0.removeFirst() : $0[0] }.connect()
            return SecurityKeyConnection(name: connection.name, openChannel: connection.openChannel) {
                await connection.close()
                person.note("lift")
            }
        }
    }

    @Test(arguments: [SoftwareSecurityKey.Model.ctap20, .ctap21])
    func registersAndSignsIn(model: SoftwareSecurityKey.Model) async throws {
        let person = Person(pin, pin)
        let client: any PasskeyProvider = person.client(try SoftwareSecurityKey(model: model, pin: pin).usb)
        let made = try await client.createCredential(creationOptions(), origin: "https://login.example.com")
        let options = try requestOptions()
        let signed = try await client.getAssertion(options, origin: "https://EXAMPLE.com:443/")
        expectEqual(person.events, ["pin 8", "touch", "pin 8", "touch"])
        expectEqual([signed.credentialID, signed.userHandle], [made.credentialID, [1]])
        expectEqual(
            signed.clientDataJSON,
            ClientData(type: "webauthn.get", challenge: options.challenge, origin: origin).encoded)
        let message = signed.authenticatorData + signed.clientDataJSON.sha256
        expectEqual(try isSigned(signed.signature, over: message, byCredentialIn: made.data().encoded), true)
        expectEqual(try AuthenticatorData(decoding: signed.authenticatorData).flags, [.userPresent, .userVerified])
    }

    @Test(arguments: [
        ("https://example.com", "other.com"), ("https://badexample.com", "example.com"), ("https://example.com", "com"),
        ("https://example.com", "a.example.com"), ("http://example.com", "example.com"), ("https://example.com", ""),
        ("https://127.0.0.1", "127.0.0.1"), ("http://[::1]", "[::1]"), ("https://example.com/path", "example.com"),
        ("https://example.com@evil.com", "example.com"), ("example.com", "example.com"),
        ("https://a.example.com.", "com."),
        ("https://a.example.com", ".example.com"), ("https://a.\u{212A}.com", "k.com"),
    ])
    func refusesAnOriginThatMayNotUseTheRPID(origin: String, rpID: String) async throws {
        let scripted = ScriptedKey(try SoftwareSecurityKey())
        let client = Person().client(scripted)
        await expectFailure(.invalidOrigin) {
            try await client.createCredential(creationOptions { $0.rpID = rpID }, origin: origin)
        }
        await expectFailure(.invalidOrigin) {
            try await client.getAssertion(RequestOptions(rpID: rpID, challenge: hash), origin: origin)
        }
        expectEqual(scripted.requests.withLock { $0 }, [])
    }

    @Test func theRPIDDefaultsToTheHost() throws {
        expectEqual(try CallerOrigin("http://localhost:8470", rpID: nil).rpID, "localhost")
    }

    @Test(.enabled(if: CallerOrigin.knowsPublicSuffixes, "it needs libpsl's list of public suffixes"))
    func refusesAPublicSuffix() async throws {
        await expectFailure(.invalidOrigin) { try CallerOrigin("https://a.example.co.uk", rpID: "co.uk") }
        expectEqual(try CallerOrigin("https://a.example.co.uk", rpID: "example.co.uk").rpID, "example.co.uk")
    }

    @Test func aRequestSurvivesTapPINTap() async throws {
        let software = try SoftwareSecurityKey(pin: pin)
        for number: UInt8 in [1, 2] { _ = try await software.connect().makeDiscoverable(for: number) }
        let person = Person("0000", pin, "1")
        let signed = try await person.client(Phone(person: person, taps: Locked([software.nfc])))
            .getAssertion(requestOptions(), origin: origin)
        expectEqual(
            person.events, ["tap", "lift", "pin 8", "tap", "lift", "again 7", "tap", "touch", "lift", "user2 user1"])
        expectEqual(signed.userHandle, [1])
    }

    @Test func aPINIsNotTriedOnAnotherModelOfKey() async throws {
        let (first, second) = try (SoftwareSecurityKey(pin: pin), SoftwareSecurityKey(pin: "other"))
        let other = ScriptedKey(second, spoiling: .getInfo) { $0[3] = .bytes(Random.bytes(16)) }
        let person = Person(pin)
        let client = person.client(Phone(person: person, taps: Locked([first.nfc, other])))
        await expectFailure(.declined) { try await client.createCredential(creationOptions(), origin: origin) }
        expectEqual(try await second.connect().pinAttemptsLeft(), 8)
    }

    @Test(arguments: ["usb", "nfc"]) func aPromptThatRepeatsAWrongPINCostsOneAttempt(transport: String) async throws {
        let software = try SoftwareSecurityKey(pin: pin)
        let client = Person("0000", "0000", pin).client(software.transport(transport))
        let error = await expectFailure(.pinInvalid) {
            try await client.createCredential(creationOptions(), origin: origin)
        }
        expectEqual(error?.attemptsLeft, 7)
        expectEqual(try await software.connect().pinAttemptsLeft(), 7)
    }

    @Test(arguments: ["usb", "nfc"]) func offersToSetAFirstPIN(transport: String) async throws {
        let software = try SoftwareSecurityKey()
        let person = Person(pin)
        let link = software.transport(transport)
        await expectFailure(.pinNotSet) {
            try await person.client(link).createCredential(creationOptions(), origin: origin)
        }
        await expectFailure(.pinNotSet) {
            try await person.client(link, setsPIN: true).getAssertion(requestOptions(), origin: origin)
        }
        let made = try await person.client(link, setsPIN: true).createCredential(creationOptions(), origin: origin)
        expectEqual(person.events, ["new 4", "touch"])
        expectEqual(try made.data().flags.contains(.userVerified), true)
    }

    @Test(arguments: [
        ("ctap2.1", true, "discouraged", [false, false]), ("ctap2.1", true, "preferred", [true, true]),
        ("ctap2.1", true, "unknown", [true, true]), ("ctap2.1", false, "preferred", [false, false]),
        ("ctap2.0", true, "discouraged", [true, false]), ("u2f", false, "preferred", [false, false]),
    ])
    func verifiesTheUserAsTheOptionsAndTheKeyDemand(model: String, hasPIN: Bool, wish: String, verified: [Bool])
        async throws
    {
        let model = try present(SoftwareSecurityKey.Model.all.first { $0.name == model })
        let client = try SoftwareSecurityKey(model: model, pin: hasPIN ? pin : nil).client
        let wish = Requirement(rawValue: wish)
        let made = try await client.createCredential(
            creationOptions { ($0.residentKey, $0.userVerification) = (.discouraged, wish) }, origin: origin)
        let signed = try await client.getAssertion(requestOptions(allowing: [made.credentialID], wish), origin: origin)
        let flags = try [made.data().flags, AuthenticatorData(decoding: signed.authenticatorData).flags]
        expectEqual(flags.map { $0.contains(.userVerified) }, verified)
        expectEqual(signed.userHandle, nil)
    }

    @Test func aKeyThatDemandsThePINUnannouncedGetsIt() async throws {
        let scripted = ScriptedKey(try SoftwareSecurityKey(model: .ctap20, pin: pin), spoiling: .getInfo) {
            $0[4] = ["clientPin": .bool(true), "makeCredUvNotRqd": .bool(true)]
        }
        let options = try creationOptions { ($0.residentKey, $0.userVerification) = (.discouraged, .discouraged) }
        _ = try await Person(pin).client(scripted).createCredential(options, origin: origin)
        expectEqual(try scripted.sent(.makeCredential).map { $0[8] != nil }, [false, true])
    }

    @Test func prefersTheFingerAndFallsBackToThePIN() async throws {
        let software = try SoftwareSecurityKey(model: .fingerprint, pin: pin)
        _ = try await software.client.withVerifiedKey(for: .manageFingerprints) {
            try await $0.enrolFingerprint { _ in }
        }
        let person = Person(pin)
        _ = try await person.client(software.usb).createCredential(creationOptions(), origin: origin)
        expectEqual(person.events, ["touch", "touch"])
        software.recognisesFinger = false
        _ = try await person.client(software.usb).getAssertion(requestOptions(), origin: origin)
        expectEqual(person.events.dropFirst(2), ["touch", "touch", "touch", "pin 8", "touch"])
    }

    @Test func excludesAProtectedCredentialInALongList() async throws {
        let client = try SoftwareSecurityKey(pin: pin).client
        let protected = try creationOptions(#"{"credentialProtectionPolicy": "userVerificationRequired"}"#)
        let ids =
            try await (0..<20).map { _ in Random.bytes(64) } + [
                client.createCredential(protected, origin: origin).credentialID
            ]
        let again = try creationOptions { $0.excludeCredentials = ids.map { CredentialDescriptor(id: $0) } }
        await expectFailure(.alreadyRegistered) { try await client.createCredential(again, origin: origin) }
    }

    @Test(arguments: [("none", "none"), ("unknown", "none"), ("indirect", "packed"), ("direct", "packed")])
    func conveysAttestationOnlyWhenAsked(conveyance: String, format: String) async throws {
        let made = try await SoftwareSecurityKey(pin: pin).client
            .createCredential(creationOptions { $0.attestation = conveyance }, origin: origin)
        expectEqual(try made.member("fmt").text, format)
        expectEqual(try made.member("attStmt") == [:], format == "none")
    }

    @Test func refusesWhatAKeyCannotDoBeforeAskingAnything() async throws {
        let person = Person()
        let cases: [(SoftwareSecurityKey.Model, CreationOptions)] = try [
            (.ctap21, creationOptions { $0.authenticatorAttachment = "platform" }),
            (.ctap21, creationOptions { $0.algorithms = [.es512] }), (.u2f, creationOptions()),
            (.u2f, creationOptions { $0.residentKey = .discouraged }),
            (.ctap20, creationOptions(#"{"largeBlob": {"support": "required"}}"#)),
        ]
        for (model, options) in cases {
            let client = person.client(try SoftwareSecurityKey(model: model, pin: pin).usb)
            await expectFailure(.unsupported) { try await client.createCredential(options, origin: origin) }
        }
        expectEqual(person.events, [])
    }

    @Test(arguments: ["none", "2", "-1"]) func noChoiceOfAccountDeclines(answer: String) async throws {
        let software = try SoftwareSecurityKey(pin: pin)
        for number: UInt8 in [1, 2] { _ = try await software.connect().makeDiscoverable(for: number) }
        await expectFailure(.declined) {
            try await Person(pin, answer).client(software.usb).getAssertion(requestOptions(), origin: origin)
        }
    }

    @Test func theServicesTimeoutEndsTheWait() async throws {
        let software = try SoftwareSecurityKey(pin: pin)
        software.touchesItself = false
        var client = software.client
        client.timeoutMilliseconds = 1...600_000
        await expectFailure(.timedOut) {
            try await client.createCredential(creationOptions { $0.timeoutMilliseconds = 20 }, origin: origin)
        }
    }
}
