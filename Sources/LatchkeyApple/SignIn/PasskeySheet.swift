import LatchkeyHTTPClient

#if canImport(AuthenticationServices)
    @preconcurrency import AuthenticationServices

    /// One run of an `ASAuthorizationController`.
    @MainActor
    final class PasskeySheet: NSObject, ASAuthorizationControllerDelegate,
        ASAuthorizationControllerPresentationContextProviding
    {
        private let anchor: ASPresentationAnchor?
        private var finish: (Result<any ASAuthorizationCredential, DeviceError>) -> Void = { _ in }

        init(anchor: ASPresentationAnchor?) {
            self.anchor = anchor
        }

        func perform<Value: Sendable>(
            _ request: ASAuthorizationRequest, usesAutoFill: Bool,
            read: @escaping (any ASAuthorizationCredential) -> Value?
        ) async throws -> Value {
            try Task.checkCancellation()
            let answer = Callback<Value>()
            finish = { outcome in
                answer.finish(
                    Result {
                        guard let value = read(try outcome.get()) else {
                            throw DeviceError(.failed, "the system's answer is not a passkey's")
                        }
                        return value
                    })
            }
            let controller = ASAuthorizationController(authorizationRequests: [request])
            controller.delegate = self
            controller.presentationContextProvider = self
            // The controller holds its delegate weakly, and nothing else holds either.
            defer { withExtendedLifetime((self, controller)) { if Task.isCancelled { controller.cancel() } } }
            #if canImport(UIKit) && !targetEnvironment(macCatalyst)
                if usesAutoFill { controller.performAutoFillAssistedRequests() } else { controller.performRequests() }
            #else
                guard !usesAutoFill else { throw DeviceError(.unsupported, "passkey AutoFill exists only on iOS") }
                controller.performRequests()
            #endif
            return try await answer.value
        }

        func authorizationController(
            controller: ASAuthorizationController, didCompleteWithAuthorization authorization: ASAuthorization
        ) {
            finish(.success(authorization.credential))
        }

        func authorizationController(controller: ASAuthorizationController, didCompleteWithError error: any Error) {
            finish(.failure(SystemError(error).asDeviceError("use a passkey")))
        }

        func presentationAnchor(for controller: ASAuthorizationController) -> ASPresentationAnchor {
            anchor ?? ASPresentationAnchor()
        }
    }
#endif
