import LatchkeyCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension PhoneClient {
    /// The approvals and sign-ins that wait for an answer, oldest first, and then each change, until the task is
    /// cancelled. Each call gives a sequence of its own.
    ///
    ///     for await offers in phone.waitingOffers() { self.offers = offers }
    ///
    /// An offer leaves when it is answered, withdrawn or expired. While the server cannot be reached, the last list
    /// stands, less what expires. On a device that is not enrolled the list is empty. It never prompts the user.
    /// - Parameter interval: How often the server is asked. A push, an answer or an enrolment has it asked at once.
    public func waitingOffers(checkingEvery interval: Duration = .seconds(15)) -> AsyncStream<[PhoneOffer]> {
        .producing { output in
            let clock = client.provider.time.clock
            var shown: [PhoneOffer]?
            func show(_ offers: [PhoneOffer]) {
                let open = offers.filter { !client.offerNews.isAnswered($0.id) && !$0.hasExpired(at: clock.now) }
                if open.map(\.id) != shown?.map(\.id) { output.yield(open) }
                shown = open
            }
            await client.offerNews.changes.observe {
                // The server may be slow to answer, so what is known to be over goes first.
                if let shown { show(shown) }
                await show(fetchOffers() ?? shown ?? [])
                let expiries = (shown ?? []).compactMap(\.expiresAt)
                return expiries.map { Duration.seconds($0.timeIntervalSince(clock.now)) }.reduce(interval, min)
            }
        }
    }

    /// Nil when the server gave no verdict.
    private func fetchOffers() async -> [PhoneOffer]? {
        do {
            guard try await state.deviceKey() != nil else { return [] }
            let inbox = try await clearingIfRevoked { try await self.inbox(in: sendWithoutTakeover(.pending)) }
            await updateStanding(suspectingSuspension: !inbox.suspensions.isEmpty)
            return inbox.offers
        } catch let error as LatchkeyError where error.needsEnrolment || error.code == .suspended {
            await updateStanding(suspectingSuspension: error.code == .suspended)
            return []
        } catch {
            return nil
        }
    }

    /// Only the device's record says whether all of its accounts are suspended, or one has been resumed.
    private func updateStanding(suspectingSuspension: Bool) async {
        let isSuspended = (try? await client.sessions.standing.load()) == .suspended
        if suspectingSuspension || isSuspended { _ = try? await start() }
    }
}

extension PhoneOffer {
    fileprivate func hasExpired(at now: Date) -> Bool {
        guard let expiresAt else { return false }
        return expiresAt <= now
    }
}
