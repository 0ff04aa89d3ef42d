import LatchkeyCoding

/// What one app's project must declare for its links, redirects and passkeys to work with this server.
package struct AppRequirements: Sendable, JSONRepresentable {
    package let clientID: String
    package let platform: String
    package let appID: String
    /// The text to merge into each of the project's files.
    package let files: [(name: String, text: String)]
    package let notes: [String]

    package var json: JSON {
        let files = files.reduce(into: JSON.Object()) { $0[$1.name] = .string($1.text) }
        return JSON.Object([
            "client_id": clientID, "platform": platform, "app_id": appID, "files": files, "notes": notes,
        ]).json
    }

    package static func all(_ settings: Settings) -> [AppRequirements] {
        settings.clients.all.flatMap { client in
            let app = App(client: client, site: settings.site)
            return client.iosBuilds.map(app.ios) + client.androidBuilds.map(app.android)
        }
    }
}

private struct App {
    let client: Client
    let site: Site

    func ios(_ build: IOSBuild) -> AppRequirements {
        let domains =
            (client.isFirstParty ? ["webcredentials:" + site.relyingPartyID] : [])
            + links.keys.sorted().map { "applinks:" + $0 }
        var entitlements = domains.isEmpty ? [] : list("com.apple.developer.associated-domains", domains)
        entitlements += [
            "<key>com.apple.developer.devicecheck.appattest-environment</key>",
            "<string>\(build.isDevelopment ? "development" : "production")</string>",
        ]
        var files = [("Entitlements", entitlements)]
        if !schemes.isEmpty {
            let inner = list("CFBundleURLSchemes", schemes).map { "  " + $0 }
            files.append(
                ("Info.plist", ["<key>CFBundleURLTypes</key>", "<array><dict>"] + inner + ["</dict></array>"]))
        }
        return requirements("ios", build.appID, files, notes(about: "apple-app-site-association"))
    }

    func android(_ build: AndroidBuild) -> AppRequirements {
        var manifest = links.sorted { $0.key < $1.key }.flatMap { host, paths in
            filter(
                verified: true,
                paths.map { "android:scheme=\"https\" android:host=\"\(host)\" android:path=\"\(escaped($0))\"" })
        }
        manifest += schemes.flatMap { filter(verified: false, ["android:scheme=\"\($0)\""]) }
        var files = manifest.isEmpty ? [] : [("AndroidManifest.xml, in the activity", manifest)]
        var notes = notes(about: "assetlinks.json")
        if client.isFirstParty {
            let url = "https://\(site.relyingPartyID)/.well-known/assetlinks.json"
            let statements =
                #"<string name="asset_statements" translatable="false">[{\"include\": \"\#(url)\"}]</string>"#
            files += [
                (
                    "AndroidManifest.xml, in the application",
                    [#"<meta-data android:name="asset_statements" android:resource="@string/asset_statements" />"#]
                ),
                ("strings.xml", [statements]),
            ]
        } else if !links.isEmpty {
            notes = [
                "This server's assetlinks.json lists only first-party apps, so the app's own hosts must vouch for it."
            ]
        }
        notes.append(
            "It must be signed by a certificate with the SHA-256 "
                + build.certificateDigests.map(\.hex).joined(separator: " or ") + ".")
        return requirements("android", build.package, files, notes)
    }

    /// The paths that the app claims, by host.
    private var links: [String: [String]] {

        let uris =
            client.linkPaths.compactMap { try? URI(site.linkOrigin + $0) }
            + redirects.filter { $0.kind == .https }.map(\.uri)
        return Dictionary(grouping: uris.filter { !$0.isLoopback }) { $0.host?.asciiLowercased ?? "" }
            .mapValues { Set($0.map { $0.path.isEmpty ? "/" : $0.path }).sorted() }
    }

    private var redirects: [RedirectURI] { client.redirectURIs + client.postLogoutRedirectURIs }
    private var schemes: [String] { Set(redirects.filter { $0.kind == .privateScheme }.map(\.uri.scheme)).sorted() }

    private func notes(about file: String) -> [String] {
        guard !site.isLoopback else {
            return ["Phones fetch \(file) from a public https host, which localhost is not."]
        }
        let hosts = Set(links.keys).union(client.isFirstParty ? [site.relyingPartyID] : [])
        return hosts.filter { "https://" + $0 != site.issuer }.sorted().map {
            "https://\($0)/.well-known/\(file) must list the app, and be served without a redirect."
        }
    }

    private func list(_ key: String, _ items: [String]) -> [String] {
        ["<key>\(key)</key>", "<array>"] + items.map { "  <string>\($0)</string>" } + ["</array>"]
    }

    private func filter(verified: Bool, _ data: [String]) -> [String] {
        let head = [
            verified ? #"<intent-filter android:autoVerify="true">"# : "<intent-filter>",
            #"  <action android:name="android.intent.action.VIEW" />"#,
            #"  <category android:name="android.intent.category.DEFAULT" />"#,
            #"  <category android:name="android.intent.category.BROWSABLE" />"#,
        ]
        return head + data.map { "  <data \($0) />" } + ["</intent-filter>"]
    }

    /// A URI can hold no other character that XML minds.
    private func escaped(_ path: String) -> String { path.replacing("&", with: "&amp;") }

    private func requirements(_ platform: String, _ appID: String, _ files: [(String, [String])], _ notes: [String])
        -> AppRequirements
    {
        AppRequirements(
            clientID: client.id, platform: platform, appID: appID,
            files: files.map { ($0, $1.joined(separator: "\n")) }, notes: notes)
    }
}
