import LatchkeyCore

/// Recognises the embedded web views that say what they are (RFC 8252 section 8.12). An app can always lie.
enum WebViews {
    private static let marks = ["; wv)", "FBAN/", "FBAV/", "Instagram ", "MicroMessenger/", " Line/", "Electron/"]

    static func isRecognised(_ headers: HTTPHeaders) -> Bool {
        let agent = headers["User-Agent"] ?? ""
        if marks.contains(where: { agent.contains($0) }) || headers["Sec-CH-UA"]?.contains("WebView") == true {
            return true
        }
        // Every browser built on WebKit or Blink adds "Safari/". A bare WKWebView does not.
        return agent.contains("AppleWebKit/") && !agent.contains("Safari/")
    }
}
