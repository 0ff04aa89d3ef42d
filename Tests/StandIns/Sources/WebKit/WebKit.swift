// swift-format-ignore-file: AlwaysUseLowerCamelCase, OneVariableDeclarationPerLine

import Security
@_exported import StandInSupport

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

@MainActor public protocol WKScriptMessageHandler: NSObjectProtocol {
    func userContentController(_ userContentController: WKUserContentController, didReceive message: WKScriptMessage)
}

public enum WKUserScriptInjectionTime { case atDocumentStart }
public enum WKContentWorld { case page }

@MainActor public final class WKUserScript {
    public let source: String

    public init(source: String, injectionTime: WKUserScriptInjectionTime, forMainFrameOnly: Bool) {
        self.source = source
    }
}

@MainActor public final class WKUserContentController {
    public private(set) var userScripts: [WKUserScript] = []
    package private(set) var handlers: [String: any WKScriptMessageHandler] = [:]

    public func addUserScript(_ userScript: WKUserScript) { userScripts.append(userScript) }
    public func add(_ scriptMessageHandler: any WKScriptMessageHandler, name: String) {
        handlers[name] = scriptMessageHandler
    }
}

@MainActor public final class WKWebViewConfiguration {
    public let userContentController = WKUserContentController()

    public init() {}
}

@MainActor public final class WKFrameInfo {
    public struct Origin {
        public let `protocol` = "https", port = 0
        public let host: String
    }

    public let securityOrigin: Origin
    public let isMainFrame: Bool

    init(host: String, isMainFrame: Bool) { (securityOrigin, self.isMainFrame) = (Origin(host: host), isMainFrame) }
}

@MainActor public final class WKScriptMessage {
    public let body: Any
    public let frameInfo: WKFrameInfo
    public weak var webView: WKWebView?

    package init(_ body: Any, host: String, isMainFrame: Bool, in webView: WKWebView) {
        (self.body, frameInfo, self.webView) = (body, WKFrameInfo(host: host, isMainFrame: isMainFrame), webView)
    }
}

@MainActor public final class WKBackForwardList {
    public struct Item {
        public let url: URL
    }

    public let currentItem: Item?

    init(url: URL?) { currentItem = url.map(Item.init) }
}

@MainActor public final class WKWebView {
    /// That of a navigation under way, if there is one.
    public let url: URL?
    public let backForwardList: WKBackForwardList
    public let hasOnlySecureContent: Bool
    public let serverTrust: SecTrust? = nil
    package let evaluated = Calls<(script: String, frame: WKFrameInfo?)>()

    package init(showing shown: String, loading: String, isSecure: Bool) {
        (url, hasOnlySecureContent) = (URL(string: loading), isSecure)
        backForwardList = WKBackForwardList(url: URL(string: shown))
    }

    public func evaluateJavaScript(
        _ javaScript: String, in frame: WKFrameInfo? = nil, in contentWorld: WKContentWorld,
        completionHandler: (@MainActor (Result<Any, any Error>) -> Void)? = nil
    ) {
        evaluated.record((javaScript, frame))
    }
}
