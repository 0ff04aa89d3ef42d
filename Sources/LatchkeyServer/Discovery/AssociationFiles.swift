import LatchkeyCoding
import LatchkeyCore

/// The files by which iOS, Android and browsers learn which apps and sites belong to this service.
///
/// Only first-party clients are given its passkeys: an app that has them can sign in as any of its users.
struct AssociationFiles: Sendable {
    let site: Site
    let clients: ClientRegistry

    /// Each is worked out once.
    static func serving(_ file: JSON) -> Route.Handler {
        let response = HTTPResponse.json(file).shared(seconds: 300)
        return { _ in response }
    }

    var apple: JSON {
        let details = clients.all.filter { !$0.iosBuilds.isEmpty && !linkPaths(of: $0).isEmpty }.map { client in
            JSON.Object([
                "appIDs": client.iosBuilds.map(\.appID),
                "components": linkPaths(of: client).map { JSON.Object(["/": $0]) },
            ])
        }
        let passkeyApps = Set(clients.all.filter(\.isFirstParty).flatMap(\.iosBuilds).map(\.appID)).sorted()
        return JSON.Object([
            "applinks": JSON.Object(["details": details]), "webcredentials": JSON.Object(["apps": passkeyApps]),
        ]).json
    }

    /// Android cannot limit a statement to some paths, so another party's app gets none.
    var android: JSON {
        clients.all.filter(\.isFirstParty).flatMap(\.androidBuilds).map { build in
            let fingerprints = build.certificateDigests.map { $0.map { [$0].hex.uppercased() }.joined(separator: ":") }
            return JSON.Object([
                "relation": ["handle_all_urls", "get_login_creds"].map { "delegate_permission/common." + $0 },
                "target": JSON.Object([
                    "namespace": "android_app", "package_name": build.package, "sha256_cert_fingerprints": fingerprints,
                ]),
            ])
        }.json
    }

    var relatedOrigins: JSON {
        JSON.Object(["origins": Set([site.issuer] + clients.all.flatMap(\.webOrigins)).sorted()]).json
    }

    /// Invitation links, and the client's redirects on hosts whose files this server writes.
    private func linkPaths(of client: Client) -> [String] {
        let origins = [site.issuer, site.linkOrigin, "https://" + site.relyingPartyID]
        let redirects = client.redirectURIs.filter { $0.kind == .https && origins.contains($0.uri.origin ?? "") }
        return client.linkPaths + redirects.map(\.uri.path)
    }
}
