import LatchkeyCoding

/// How much of something all requests may hold at once, divided by `FairShare`.
package final class Capacity: Sendable {
    /// What one request holds. It is given back when this object goes.
    package final class Hold: Sendable {
        private let amount: Int
        private let networks: [Party.Network]
        private let capacity: Capacity

        fileprivate init(_ amount: Int, for networks: [Party.Network], of capacity: Capacity) {
            self.amount = amount
            self.networks = networks
            self.capacity = capacity
        }

        deinit { capacity.state.withLock { $0.add(-amount, for: networks) } }
    }

    private struct State {
        var used = 0
        var byNetwork: [String: Int] = [:]

        mutating func add(_ amount: Int, for networks: [Party.Network]) {
            used += amount
            for network in networks {
                let held = byNetwork[network.name, default: 0] + amount
                byNetwork[network.name] = held == 0 ? nil : held
            }
        }
    }

    private let limit: Limit
    private let total: Int
    private let state = Locked(State())

    package init(_ limit: Limit, total: Int) {
        self.limit = limit
        self.total = total
    }

    package var used: Int { state.withLock { $0.used } }

    /// Nil when there is no room for this request.
    package func take(_ amount: Int = 1, for request: RequestLimits) -> Hold? {
        let networks = request.party?.networks ?? []
        let isTaken = state.withLock { state in
            guard hasRoom(for: amount, from: networks, in: state) else { return false }
            state.add(amount, for: networks)
            return true
        }
        guard isTaken else {
            request.reach(limit)
            return nil
        }
        return Hold(amount, for: networks, of: self)
    }

    private func hasRoom(for amount: Int, from networks: [Party.Network], in state: State) -> Bool {
        guard state.used + amount <= total else { return false }
        if Double(state.used + amount) <= Double(total) * FairShare.openPart { return true }
        return networks.allSatisfy { network in
            let share = (Double(total) * FairShare.share * Double(network.weight)).rounded(.up)
            return Double(state.byNetwork[network.name, default: 0] + amount) <= share
        }
    }
}
