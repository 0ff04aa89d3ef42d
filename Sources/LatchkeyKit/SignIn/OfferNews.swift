import LatchkeyCoding
import LatchkeyCore

/// What one client has done about offers, for those who observe the ones that wait.
final class OfferNews: Sendable {
    private static let maximumAnswered = 64

    let changes = ChangeSignal()
    private let answeredIDs = Locked<[String]>([])

    func isAnswered(_ offerID: String?) -> Bool {
        answeredIDs.withLock { $0.contains(offerID ?? "") }
    }

    func markAnswered(_ offerID: String) {
        answeredIDs.withLock { $0 = ($0 + [offerID]).suffix(Self.maximumAnswered) }
    }
}
