import Foundation
import LatchkeyKit

/// A tool that signs in once, and then calls an API. docs/guides/command-line.md quotes it.
@main
enum Orders {
    static func main() async {
        let arguments = CommandLine.arguments.dropFirst()
        let urls = arguments.filter { $0 != "--device-code" }.compactMap(URL.init(string:))
        guard urls.count == 2 else {
            tell("usage: orders ISSUER API [--device-code]")
            exit(2)
        }
        do {
            let reply = try await list(issuer: urls[0], api: urls[1], hasBrowser: !arguments.contains("--device-code"))
            print(String(decoding: reply.body, as: UTF8.self))
            exit(reply.status == 200 ? 0 : 1)
        } catch {
            tell("orders: \(error)")
            exit(1)
        }
    }

    private static func list(issuer: URL, api: URL, hasBrowser: Bool) async throws -> HTTPResponse {
        let home = ProcessInfo.processInfo.environment["HOME"] ?? NSHomeDirectory()
        let client = try LatchkeyClient(
            issuer: issuer, clientID: "orders-cli", redirect: URL(string: "http://127.0.0.1/callback"),
            store: FileStateStore(folder: home + "/.local/state/orders"))

        let method: SignInMethod =
            hasBrowser ? .browser(PrintedLink()) : .deviceCode { tell("Type \($0.userCode) at \($0.url)") }
        let account =
            if let saved = try await client.currentAccount() {
                saved
            } else {
                try await client.signIn(
                    scopes: [.openID, .offlineAccess, "orders"],
                    options: SignInOptions(resources: [api.absoluteString]), using: method)
            }
        return try await account.send(.get(api.appending(path: "orders")))
    }
}

struct PrintedLink: Browser {
    /// Returns nil, because the SDK itself listens for a loopback redirect.
    func open(_ url: URL, redirect: URL) -> URL? {
        tell("Open this page to sign in: \(url)")
        return nil
    }
}

func tell(_ text: String) { FileHandle.standardError.write(Data((text + "\n").utf8)) }
