import LatchkeyCoding
import LatchkeyCore

/// A counting semaphore that suspends a task, and blocks no thread.
final class Gate: Sendable {
    private struct State {
        var freeCount: Int
        var waiting: ArraySlice<CheckedContinuation<Void, Never>> = []
    }

    private let state: Locked<State>

    init(width: Int) {
        state = Locked(State(freeCount: width))
    }

    func enter() async {
        await withCheckedContinuation { caller in
            state.withLock { state in
                guard state.freeCount > 0 else { return state.waiting.append(caller) }
                state.freeCount -= 1
                caller.resume()
            }
        }
    }

    func leave() {
        state.withLock { state in
            if let next = state.waiting.popFirst() {
                next.resume()
            } else {
                state.freeCount += 1
            }
        }
    }
}
