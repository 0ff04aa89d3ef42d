import Dispatch
import Glibc
import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// Times bare P-256 work while a load runs. A shared machine's speed drifts by a third within seconds, so a floor that
/// was measured before or after would not be comparable.
struct Floor {
    private static let sampleSize = 20

    private let totals = Locked((verifying: 0.0, signing: 0.0, count: 0.0))
    private let timer = DispatchSource.makeTimerSource(queue: DispatchQueue(label: "floor"))

    init() throws {
        let (key, message) = (try Population.key(), Random.bytes(69))
        let signature = try key.signature(of: message)
        timer.setEventHandler { [totals] in
            let verifying = Self.microseconds {
                _ = key.publicKey.isValidSignature(signature, of: message, scheme: .ecdsa(.sha256))
            }
            let signing = Self.microseconds { _ = try? key.signature(of: message) }
            totals.withLock { $0 = ($0.verifying + verifying, $0.signing + signing, $0.count + 1) }
        }
        timer.schedule(deadline: .now(), repeating: .milliseconds(50))
        timer.resume()
    }

    func finish() -> JSON.Object {
        timer.cancel()
        let (verifying, signing, count) = totals.withLock { $0 }
        return JSON.Object(["verify_us": JSON.real(verifying / count), "sign_us": JSON.real(signing / count)])
    }

    /// Of this thread's CPU time, with the caches warm.
    private static func microseconds(of step: () -> Void) -> Double {
        step()
        var (start, end) = (timespec(), timespec())
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start)
        for _ in 0..<sampleSize { step() }
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end)
        return (Double(end.tv_sec - start.tv_sec) * 1e6 + Double(end.tv_nsec - start.tv_nsec) / 1e3)
            / Double(sampleSize)
    }
}
