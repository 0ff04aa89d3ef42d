import LatchkeyCoding
import LatchkeyCrypto

/// The loopback listener's two replies. The outcome is not known yet when they are sent, so neither claims success.
enum LoopbackPage {
    static let finished = reply("200 OK", title: "You can close this tab", text: "Go back to the app to carry on.")
    static let notFound = reply(
        "404 Not Found", title: "This is not the page that the app is waiting for",
        text: "Go back to the app, and start signing in from there.")

    private static let style = """
        :root { color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif; }
        body { margin: 0; min-height: 100vh; display: grid; place-items: center; background: #f4f5f7; color: #1b1e24; }
        main { margin: 1rem; padding: 2.5rem; max-width: 24rem; border-radius: 1rem; text-align: center;
          background: #fff; box-shadow: 0 1px 2px #0002, 0 8px 32px #0001; }
        h1 { margin: 0 0 .5rem; font-size: 1.5rem; line-height: 1.25; }
        p { margin: 0; opacity: .75; }
        @media (prefers-color-scheme: dark) { body { background: #121418; color: #eceef2; } main { background: #1e2128; } }
        """

    private static func reply(_ status: String, title: String, text: String) -> [UInt8] {
        let page = """
            <!doctype html>
            <html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
            <title>\(title)</title><style>\(style)</style>
            <main><h1>\(title)</h1><p>\(text)</p></main></html>
            """
        let policy = "default-src 'none'; style-src 'sha256-\(style.bytes.sha256.base64)'; frame-ancestors 'none'"
        let lines = [
            "HTTP/1.1 \(status)", "Content-Type: text/html; charset=utf-8", "Content-Length: \(page.utf8.count)",
            "Content-Security-Policy: \(policy)", "Cache-Control: no-store", "Referrer-Policy: no-referrer",
            "Connection: close", "", page,
        ]
        return lines.joined(separator: "\r\n").bytes
    }
}
