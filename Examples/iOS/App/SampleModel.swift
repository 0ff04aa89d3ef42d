import Combine
import LatchkeyApple

/// Everything that the sample does with the SDK. The views only show it.
@MainActor
final class SampleModel: ObservableObject {
    @Published private(set) var usernames: [String] = []
    @Published private(set) var account: Account?
    @Published private(set) var devices: [Account.Device] = []
    @Published private(set) var waiting: [PhoneOffer] = []
    /// The one that is on the screen.
    @Published var offer: PhoneOffer?
    @Published var problem: String?

    private let key = DeviceKey.secureEnclave()
    private let made = Result { try Server.makeClient() }
    private var client: LatchkeyClient { get throws { try made.get() } }
    private var phone: PhoneClient { get throws { .thisDevice(try client, key: key) } }

    /// Runs an action, and shows what went wrong unless the user chose it.
    func perform(_ action: @escaping @MainActor (SampleModel) async throws -> Void) {
        Task {
            do {
                try await action(self)
            } catch {
                if (error as? LatchkeyError)?.code == .signedOut { (account, devices) = (nil, []) }
                if UserMessage(error) != .cancelled { problem = UserMessage(error).text() }
            }
        }
    }

    /// Runs whenever the app comes to the front, so that a lost push loses nothing.
    func reload() async throws {
        let status = try await phone.start()
        usernames = status.usernames
        waiting = status.needsEnrolment ? [] : try await phone.pending().offers
        account = try await client.currentAccount()
        devices = try await account?.devices() ?? []
    }

    /// Takes a scanned code, a tapped or pasted link, or a push.
    func open(_ payload: String) async throws {
        offer = try await phone.open(payload)
    }

    /// `typed` is the invitation's code, or the number that the browser shows.
    func accept(_ offer: PhoneOffer, typed: String) async throws {
        try Biometrics.checkAvailable()
        switch offer.kind {
        case .enrolment: _ = try await offer.enrol(code: offer.needsCode ? typed : nil)
        case .signIn: try await offer.signIn(number: typed)
        case .approval: try await offer.approve()
        default: return
        }
        self.offer = nil
        try await reload()
    }

    func deny(_ offer: PhoneOffer) async throws {
        self.offer = nil
        try await offer.deny()
        try await reload()
    }

    func signIn(as username: String?) async throws {
        let method: SignInMethod = username == nil ? .systemBrowser() : .deviceKey(key)
        account = try await client.signIn(
            scopes: [.openID, .profile, .offlineAccess, .account], options: SignInOptions(loginHint: username),
            using: method)
        try await reload()
    }

    func signOut() async throws {
        defer { (account, devices) = (nil, []) }
        try await account?.signOut()
    }

    func revoke(_ device: Account.Device) async throws {
        guard let account else { return }
        do {
            try await account.revokeDevice(id: device.id)
        } catch let error as LatchkeyError {
            guard let demand = error.stepUp else { throw error }
            try await account.stepUp(demand, using: usernames.isEmpty ? .systemBrowser() : .deviceKey(key))
            try await account.revokeDevice(id: device.id)
        }
        try await reload()
    }

    /// The sample's entitlements are for APNs' sandbox.
    func register(pushToken: Data) async throws {
        try await phone.setPushDestination(.apns(pushToken, sandbox: true))
    }
}
