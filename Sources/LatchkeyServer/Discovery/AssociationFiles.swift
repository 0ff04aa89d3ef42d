/// The files by which iOS, Android and browsers learn which apps and sites belong to this service.
///
/// Only first-party clients are given its passkeys: an app that has them can sign in as any of its users.
struct AssociationFiles: Flow {
    let services: Services

    var routes: [Route] {
        let files = [("apple-app-site-association", apple), ("assetlinks.json", android), ("webauthn", relatedOrigins)]
        return files.map { name, json in
            let response = HTTPResponse.json(json).shared(seconds: 300)
            return Route("GET", "/.well-known/" + name) { _ in response }
        }
    }

    private var apple: JSON {
        let details = settings.clients.filter { !$0.iosBuilds.isEmpty && !linkPaths(of: $0).isEmpty }.map { client in
            JSON.Object([
                "appIDs": client.iosBuilds.map(\.appID),
                "components": linkPaths(of: client).map { JSON.Object(["/": $0]) },
            ])
        }
        let passkeyApps = Set(settings.clients.filter(\.isFirstParty).flatMap(\.iosBuilds).map(\.appID)).sorted()
        return JSON.Object([
            "applinks": JSON.Object(["details": details]), "webcredentials": JSON.Object(["apps": passkeyApps]),
        ]).json
    }

    /// Android cannot limit a statement to some paths, so another party's app gets none.
    private var android: JSON {
        settings.clients.filter(\.isFirstParty).flatMap(\.androidBuilds).map { build in
            let fingerprints = build.certificateDigests.map { $0.map { [$0].hex.uppercased() }.joined(separator: ":") }
            return JSON.Object([
                "relation": ["handle_all_urls", "get_login_creds"].map { "delegate_permission/common." + $0 },
                "target": JSON.Object([
                    "namespace": "android_app", "package_name": build.package, "sha256_cert_fingerprints": fingerprints,
                ]),
            ])
        }.json
    }

    private var relatedOrigins: JSON {
        JSON.Object(["origins": Set([services.issuer] + settings.clients.flatMap(\.webOrigins)).sorted()]).json
    }

    /// Invitation links, and the client's redirects on hosts whose files this server writes.
    private func linkPaths(of client: Client) -> [String] {
        let origins = [services.issuer, settings.site.linkOrigin, "https://" + settings.site.relyingPartyID]
        let redirects = client.redirectURIs.filter { $0.kind == .https && origins.contains($0.uri.origin ?? "") }
        return (client.isFirstParty ? ["/go", "/go/\(client.id)"] : []) + redirects.map(\.uri.path)
    }
}
