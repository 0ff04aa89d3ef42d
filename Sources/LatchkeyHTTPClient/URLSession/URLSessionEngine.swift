import LatchkeyCoding
import LatchkeyCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

#if canImport(CFNetwork)
    import CFNetwork

    /// One URLSession for each origin. A shared one could carry a pinned host's request over another host's connection.
    final class URLSessionEngine: Sendable {
        /// URLSession shows a certificate only when it connects, so the last one is kept for reused connections.
        struct Origin: Sendable {
            let session: URLSession
            let certificate = Locked<[UInt8]?>(nil)
        }

        private static let maximumOrigins = 32

        private let origins = Locked<[String: Origin]>([:])

        deinit { origins.withLock(Self.closeAll) }

        func perform(_ request: CheckedRequest, settings: SystemTransport.Settings) async throws -> HTTPResponse {
            guard let url = URL(string: request.message.url) else {
                throw TransportError(.invalidRequest, "the URL is not valid")
            }
            var message = URLRequest(url: url)
            message.httpMethod = request.message.method
            message.httpBody = request.message.body.isEmpty ? nil : request.message.body
            for (name, value) in request.message.headers.fields { message.addValue(value, forHTTPHeaderField: name) }
            try Task.checkCancellation()
            // The task is made under the lock, since a session that has been closed raises an exception instead.
            let (origin, task) = origins.withLock { origins in
                let name = request.uri.origin ?? ""
                if origins[name] == nil, origins.count >= Self.maximumOrigins { Self.closeAll(&origins) }
                let origin = origins[name] ?? Origin(session: URLSession(configuration: Self.configuration(settings)))
                origins[name] = origin
                return (origin, origin.session.dataTask(with: message))
            }
            let transfer = URLSessionTransfer(request, settings: settings, certificate: origin.certificate)
            task.delegate = transfer
            task.resume()
            defer { task.cancel() }
            return try await transfer.outcome.value
        }

        private static func configuration(_ settings: SystemTransport.Settings) -> URLSessionConfiguration {
            let configuration = URLSessionConfiguration.ephemeral
            configuration.httpCookieStorage = nil
            configuration.urlCredentialStorage = nil
            configuration.urlCache = nil
            configuration.tlsMinimumSupportedProtocolVersion = .TLSv12
            configuration.timeoutIntervalForResource = max(settings.timeout / .seconds(1), 0.001)
            // Otherwise a minute of silence would end a request that may take longer.
            configuration.timeoutIntervalForRequest = configuration.timeoutIntervalForResource
            return configuration
        }

        private static func closeAll(_ origins: inout [String: Origin]) {
            for origin in origins.values { origin.session.finishTasksAndInvalidate() }
            origins = [:]
        }
    }
#endif
