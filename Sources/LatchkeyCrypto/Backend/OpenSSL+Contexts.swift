#if canImport(COpenSSL)
    import LatchkeyCoding

    extension OpenSSL {
        /// Contexts that cost more to set up than to use. Each is lent to one thread at a time.
        final class Contexts: @unchecked Sendable {
            private let idle = Locked<[OpaquePointer]>([])
            private let make: () -> OpaquePointer?
            private let free: (OpaquePointer) -> Void

            init(make: @escaping () -> OpaquePointer?, free: @escaping (OpaquePointer) -> Void) {
                self.make = make
                self.free = free
            }

            deinit { idle.withLock { $0.forEach(free) } }

            /// Returns whether the work succeeded. After a failure the context's state is unknown, so it is not kept.
            func use(_ work: (OpaquePointer) -> Bool) -> Bool {
                guard let context = idle.withLock({ $0.popLast() }) ?? make() else { return passed(false) }
                guard passed(work(context)) else {
                    free(context)
                    return false
                }
                idle.withLock { $0.append(context) }
                return true
            }
        }
    }
#endif
