import LatchkeyCoding
import LatchkeyCore

#if canImport(CCurl)
    import CCurl
    import Dispatch

    /// Runs transfers side by side over one pool of connections. It holds a thread only while it has work.
    ///
    /// Only `queue` touches the multi handle, apart from `curl_multi_wakeup`, which is made for other threads.
    final class CurlEngine: @unchecked Sendable {
        private typealias Job = (transfer: CurlTransfer, caller: CheckedContinuation<HTTPResponse, any Error>)

        /// `queue` may still be closing a connection when its caller ends the process, and would crash if OpenSSL then
        /// freed its locks. OpenSSL takes this option only from the first call that the process makes to it.
        static let survivesExit = OPENSSL_init_crypto(UInt64(OPENSSL_INIT_NO_ATEXIT), nil) == 1
        private static let isLibraryReady = survivesExit && curl_global_init(Int(CURL_GLOBAL_SSL)) == CURLE_OK

        private let multi = CurlEngine.isLibraryReady ? curl_multi_init() : nil
        private let queue = DispatchQueue(label: "latchkey.http")
        private let arrivals = Locked<[Job]>([])

        deinit { curl_multi_cleanup(multi) }

        func perform(_ transfer: CurlTransfer) async throws -> HTTPResponse {
            guard multi != nil else { throw TransportError(.unreachable, "libcurl could not be started") }
            return try await withTaskCancellationHandler {
                try await withCheckedThrowingContinuation { caller in
                    arrivals.withLock { $0.append((transfer, caller)) }
                    queue.async { self.runUntilIdle() }
                    curl_multi_wakeup(multi)
                }
            } onCancel: {
                transfer.isCancelled.withLock { $0 = true }
                curl_multi_wakeup(multi)
            }
        }

        private func runUntilIdle() {
            var jobs: [Job] = []
            while true {
                jobs += admitArrivals()
                finish(&jobs) { $0.isCancelled.withLock { $0 } ? .failure(CancellationError()) : nil }
                var running: Int32 = 0
                let isHealthy = curl_multi_perform(multi, &running) == CURLM_OK
                let ended = endedTransfers()
                finish(&jobs) { transfer in
                    (ended[transfer.handle] ?? (isHealthy ? nil : CURLE_FAILED_INIT)).map(transfer.outcome)
                }
                guard !jobs.isEmpty else { return }
                curl_multi_poll(multi, nil, 0, 1000, nil)
            }
        }

        private func admitArrivals() -> [Job] {
            let jobs = arrivals.withLock { waiting in
                defer { waiting = [] }
                return waiting
            }
            return jobs.filter { job in
                if curl_multi_add_handle(multi, job.transfer.handle) == CURLM_OK { return true }
                job.caller.resume(with: job.transfer.outcome(CURLE_FAILED_INIT))
                return false
            }
        }

        private func endedTransfers() -> [UnsafeMutableRawPointer: CURLcode] {
            var (ended, remaining) = ([UnsafeMutableRawPointer: CURLcode](), Int32(0))
            while let message = curl_multi_info_read(multi, &remaining)?.pointee {
                if message.msg == CURLMSG_DONE { ended[message.easy_handle] = message.data.result }
            }
            return ended
        }

        private func finish(_ jobs: inout [Job], outcome: (CurlTransfer) -> Result<HTTPResponse, any Error>?) {
            jobs.removeAll { job in
                guard let outcome = outcome(job.transfer) else { return false }
                // The caller goes first, since removing a handle can wait for a name lookup.
                job.caller.resume(with: outcome)
                curl_multi_remove_handle(multi, job.transfer.handle)
                return true
            }
        }
    }
#endif
