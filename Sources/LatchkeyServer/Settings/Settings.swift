import LatchkeyCoding
import LatchkeyCore
import LatchkeyIdentity
import LatchkeySupport

/// Everything that the operator decides.
package struct Settings: Sendable {
    package let site: Site
    package let data: DataFolder
    package let databaseURL: String?
    package let tls: (certificatePath: String, keyPath: String)?
    let brand: Brand
    let languages: Languages
    let mail: MailSettings?
    let lifetimes: Lifetimes
    let webAuthn: WebAuthnSettings
    let uaf: UAFSettings
    var attestation: AttestationSettings
    var phone: PhoneSettings
    let operations: OperationsSettings
    let trustedProxies: [AddressRange]
    let refusesWebViews: Bool
    let allowsSignUp: Bool
    let trustedIssuers: [TrustedIssuer]
    let upstream: UpstreamSettings?
    /// The RP IDs and AppIDs whose credentials the operator has agreed to give up.
    let abandonedIdentifiers: [String]
    var clients: ClientRegistry
    private(set) var source = SettingsSource()
    package var hasFile: Bool { source.file != nil }

    /// `variables` are the environment, with the flags laid over it.
    package init(file: String?, variables: [String: String], readsClients: Bool = true) throws {
        let inFile = try file.map { try SettingsSource(file: $0, variables: variables) }
        let source = inFile ?? SettingsSource(variables: variables)
        try self.init(source: readsClients ? source : source.withoutClients)
    }

    package init(_ object: JSON.Object, variables: [String: String] = [:], folder: String? = nil) throws {
        try self.init(source: SettingsSource(object: object, variables: variables, folder: folder))
    }

    init(source: SettingsSource) throws {
        let reader = SettingsReader(source.object, variables: source.variables, folder: source.folder)
        self = try reader.read(with: Self.init(reader:))
        self.source = source
    }

    private init(reader: SettingsReader) throws {
        tls = try reader.section("tls") { tls in
            switch try (tls.file("certificate") { $0 }, tls.file("key") { $0 }) {
            case (let certificate?, let key?): return (certificate, key)
            case (nil, nil): return nil
            default: throw reader.error("tls", "needs both certificate and key")
            }
        }
        site = try Site(reader: reader, servesTLS: tls != nil)
        data = try DataFolder(reader: reader)
        databaseURL = try reader.optional("database", .string)
        brand = try reader.section("brand", Brand.init(reader:))
        languages = try Languages(reader: reader)
        mail = try reader.section("mail") { [site, languages] in
            try MailSettings(reader: $0, site: site, languages: languages)
        }
        lifetimes = try reader.section("lifetimes", Lifetimes.init(reader:))
        webAuthn = try reader.section("webauthn", WebAuthnSettings.init(reader:))
        uaf = try reader.section("uaf", UAFSettings.init(reader:))
        attestation = try AttestationSettings(reader: reader)
        phone = try reader.section("phone", PhoneSettings.init(reader:))
        operations = try OperationsSettings(reader: reader)
        trustedProxies = try Self.trustedProxies(reader: reader, site: site, servesTLS: tls != nil)
        refusesWebViews = try reader.optional("refuse_web_views", .bool) ?? false
        allowsSignUp = try reader.optional("open_signup", .bool) ?? false
        trustedIssuers = try reader.sections("trusted_issuers", TrustedIssuer.init(reader:))
        upstream = try reader.section("upstream", UpstreamSettings.init(reader:))
        abandonedIdentifiers = try reader.parsedList("abandon_credentials_of") { $0 }
        let listed = try reader.sections("clients") { [site] in try Client(reader: $0, site: site) }
        let builtIn = site.isLoopback ? try Client.builtIn(site: site) : []
        clients = ClientRegistry(listed + builtIn.filter { client in !listed.contains { $0.id == client.id } })
        guard Set(clients.all.map(\.id)).count == clients.all.count else {
            throw reader.error("clients", "has one client_id twice; give each client its own")
        }
        try phone.pushServices.checkEachIsUsed(by: clients)
        let issuers = trustedIssuers.map(\.trust.issuer) + [site.issuer]
        guard Set(issuers).count == issuers.count else {
            throw reader.error("trusted_issuers", "names an issuer twice, or this server itself; remove it")
        }
        try upstream?.checkAgreement(with: site, policy: phone.policy, reader: reader)
    }

    var limitsRates: Bool { operations.limitsRates }

    var offersPhoneSignIn: Bool { phone.allowsSignIn && clients.hasPhoneApp }

    /// An https issuer that serves no TLS is behind a proxy. Unless that is believed, everyone has its address, and one
    /// stranger can use up the limits of all.
    private static func trustedProxies(reader: SettingsReader, site: Site, servesTLS: Bool) throws -> [AddressRange] {
        let listed = try reader.parsedList("trusted_proxies", AddressRange.init)
        guard listed.isEmpty, site.usesHTTPS, !servesTLS else { return listed }
        let loopback = try ["127.0.0.0/8", "::1"].map(AddressRange.init)
        let isLoopback = IPAddress(site.listenHost).map { address in loopback.contains { $0.contains(address) } }
        guard isLoopback ?? (site.listenHost.asciiLowercased == "localhost") else {
            throw reader.error(
                "trusted_proxies",
                "is missing; list the proxy that serves \(site.issuer), or set tls, or listen on 127.0.0.1")
        }
        return loopback
    }
}
