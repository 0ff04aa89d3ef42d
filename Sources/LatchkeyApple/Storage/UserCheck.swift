#if canImport(LocalAuthentication)
    import Foundation
    @preconcurrency import LocalAuthentication

    /// One `LAContext`. Its calls come one after another, apart from `invalidate`, which is made for other threads.
    struct UserCheck: @unchecked Sendable {
        let context = LAContext()

        init(reason: String) {
            context.localizedReason = reason
        }

        /// It asks the user nothing.
        func requireAvailable(_ policy: LAPolicy) throws {
            var error: NSError?
            guard context.canEvaluatePolicy(policy, error: &error) else {
                throw SystemError(error).asDeviceError("check the user")
            }
        }

        /// Cancelling the task takes the system's prompt down.
        func run<Value: Sendable>(_ action: String, _ body: (UserCheck) async throws -> Value) async throws -> Value {
            try Task.checkCancellation()
            do {
                return try await withTaskCancellationHandler {
                    try await body(self)
                } onCancel: {
                    context.invalidate()
                }
            } catch {
                try Task.checkCancellation()
                throw error as? DeviceError ?? SystemError(error).asDeviceError(action)
            }
        }
    }
#endif
