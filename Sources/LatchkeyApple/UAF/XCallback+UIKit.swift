import LatchkeyUAF

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

#if canImport(UIKit)
    import UIKit

    // For `scene(_:openURLContexts:)`. SwiftUI's `onOpenURL` will not do, since it hides which app is calling.

    extension XCallbackRequester {
        /// Reads a UAF client's answer.
        @MainActor
        public func result(from context: UIOpenURLContext) throws -> UAFCallResult {
            try result(from: context.url.absoluteString, sourceApplication: context.options.sourceApplication)
        }
    }

    extension XCallbackResponder {
        /// Runs another app's request, and returns the URL to open in answer, if there is one.
        @MainActor
        public func reply(to context: UIOpenURLContext) async throws -> URL? {
            try await reply(to: context.url.absoluteString, sourceApplication: context.options.sourceApplication)
                .flatMap { URL(string: $0) }
        }
    }
#endif
