import LatchkeyHTTPClient
import LatchkeyKit

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

#if canImport(AuthenticationServices)
    @preconcurrency import AuthenticationServices

    /// The system's browser sheet, which shares Safari's cookies and passkeys. Closing it throws `DeviceError`.
    @MainActor
    public final class SystemBrowser: NSObject, Browser, ASWebAuthenticationPresentationContextProviding {
        private weak var anchor: ASPresentationAnchor?
        private let isPrivate: Bool

        /// Shows nothing until a sign-in starts.
        ///
        /// - Parameters:
        ///   - anchor: The window to show it over. An app with several windows must say which.
        ///   - isPrivate: Shares no cookies, which also spares the user the system's question about that.
        public init(anchor: ASPresentationAnchor? = nil, isPrivate: Bool = false) {
            self.anchor = anchor
            self.isPrivate = isPrivate
        }

        public func open(_ url: URL, redirect: URL) async throws -> URL? {
            try Task.checkCancellation()
            let answer = Callback<URL>()
            let session = try Self.session(url, BrowserCallback(redirect: redirect)) { url, error in
                answer.finish(
                    url.map { .success($0) } ?? .failure(SystemError(error).asDeviceError("sign in with the browser")))
            }
            session.presentationContextProvider = self
            session.prefersEphemeralWebBrowserSession = isPrivate
            defer { session.cancel() }
            if !session.start() {
                answer.finish(.failure(DeviceError(.invalidConfiguration, "the browser sheet could not be shown")))
            }
            return try await answer.value
        }

        public func presentationAnchor(for session: ASWebAuthenticationSession) -> ASPresentationAnchor {
            anchor ?? ASPresentationAnchor()
        }

        private static func session(
            _ url: URL, _ callback: BrowserCallback, done: @escaping @Sendable (URL?, (any Error)?) -> Void
        ) throws
            -> ASWebAuthenticationSession
        {
            switch callback {
            case .scheme(let scheme):
                return ASWebAuthenticationSession(url: url, callbackURLScheme: scheme, completionHandler: done)
            case .loopback: return ASWebAuthenticationSession(url: url, callbackURLScheme: nil, completionHandler: done)
            case .https(let host, let path):
                guard #available(iOS 17.4, macOS 14.4, *) else {
                    throw DeviceError(
                        .unsupported, "an https redirect needs iOS 17.4 or macOS 14.4; use a private scheme")
                }
                return ASWebAuthenticationSession(
                    url: url, callback: .https(host: host, path: path), completionHandler: done)
            }
        }
    }

    extension SignInMethod {
        /// The provider's page, in the system's browser sheet.
        @MainActor
        public static func systemBrowser(anchor: ASPresentationAnchor? = nil) -> SignInMethod {
            .browser(SystemBrowser(anchor: anchor))
        }

        /// The system's passkey sheet, and its browser sheet if the server asks for that.
        @MainActor
        public static func systemPasskey(anchor: ASPresentationAnchor? = nil, usesAutoFill: Bool = false)
            -> SignInMethod
        {
            // Nobody has asked to sign in yet when AutoFill is offered, so no browser may open.
            .passkey(
                SystemPasskeys(anchor: anchor, usesAutoFill: usesAutoFill),
                fallback: usesAutoFill ? nil : SystemBrowser(anchor: anchor))
        }
    }
#endif
