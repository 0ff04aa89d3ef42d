import Foundation
import LatchkeyKit

/// All that an app has to write. docs/guides/phone.md quotes it.
struct BankApp: Sendable {
    let client: LatchkeyClient
    let phone: PhoneClient
    let key: DeviceKey
    let screens: Screens

    init(issuer: URL, store: any StateStore, attestation: any PlatformAttestation, screens: Screens) throws {
        var options = LatchkeyClient.Options()
        options.attestation = attestation
        var prompts = UAFPrompts()
        prompts.secret = { request in await screens.askForPIN(isNew: request.isNew) }

        client = try LatchkeyClient(issuer: issuer, clientID: "bank-app", store: store, options: options)
        key = DeviceKey.pin(prompts)
        phone = PhoneClient(client, key: key, name: "Ada's iPhone")
        self.screens = screens
    }

    /// Returns whether the user has to enrol.
    func didLaunch() async throws -> Bool {
        let status = try await phone.start()
        return status.needsEnrolment
    }

    func didReceive(_ scannedOrPushed: String) async throws {
        try await present(phone.open(scannedOrPushed))
    }

    func didComeToFront() async throws {
        for offer in try await phone.pending().offers { try await present(offer) }
    }

    func present(_ offer: PhoneOffer) async throws {
        guard await screens.userAgrees(to: offer) else { return try await offer.deny() }
        switch offer.kind {
        case .enrolment: try await offer.enrol(code: offer.needsCode ? screens.askForCode() : nil)
        case .signIn: try await offer.signIn(number: screens.askForNumber())
        default: try await offer.approve()
        }
    }

    func signIn() async throws -> Account {
        try await client.signIn(scopes: [.openID, .profile, .offlineAccess, .account], using: .deviceKey(key))
    }

    func inviteReplacement() async throws -> URL {
        let thisDevice = try await phone.start().deviceID
        return try await signIn().inviteNewPhone(replacing: thisDevice)
    }
}

/// Stands for the app's screens, with a user who agrees to everything.
struct Screens: Sendable {
    func userAgrees(to offer: PhoneOffer) async -> Bool { true }
    func askForPIN(isNew: Bool) async -> String? { "739154" }
    func askForCode() async -> String { "" }
    func askForNumber() async -> String { "" }
}
