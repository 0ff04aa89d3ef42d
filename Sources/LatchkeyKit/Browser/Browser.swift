#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Shows a page in the user's browser, or in an in-app browser tab. Never use a web view (RFC 8252 8.12).
public protocol Browser: Sendable {
    /// Opens `url`, and returns the URL with which the system then calls the app back.
    ///
    /// With a loopback `redirect` the SDK listens by itself, so return nil once the page is open. Throw if the user
    /// closes the browser, and stop when the task is cancelled.
    func open(_ url: URL, redirect: URL) async throws -> URL?
}
