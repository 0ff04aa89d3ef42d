import LatchkeyCoding
import LatchkeyCore

extension SecurityKey {
    /// Erases every credential, fingerprint and large blob, and the PIN, once the key is touched.
    ///
    /// Most keys allow this only in the first ten seconds after they are connected.
    public func reset() async throws {
        try await takingTurn {
            do {
                try await send(.reset, waitsForUser: true)
            } catch let refusal as SecurityKeyError where refusal.has(.notAllowed) {
                var error = SecurityKeyError(
                    .refused, "remove the security key, connect it again, and reset it within ten seconds")
                error.status = refusal.status
                throw error
            }
            forgetVerification()
            settings.rejectedPINs.removeAll()
            await refreshInfoAfterChange()
        }
    }

    /// Returns when the key is touched. Call it on several keys, and cancel the rest, to let the user choose one.
    public func waitForTouch() async throws {
        try await takingTurn {
            guard info.speaksCTAP2 else { return try await waitForTouchInU2F() }
            if info.speaksCTAP21 {
                try await send(.selection, waitsForUser: true)
                return
            }
            // An empty pinUvAuthParam makes an older key wait for a touch, then refuse (CTAP 2.1, section 6.1.2).
            let user = CreationOptions.User(id: [0], name: "none", displayName: "")
            let request = CredentialRequest(
                clientDataHash: [UInt8](repeating: 0, count: 32), rpID: ".dummy", user: user)
            var parameters = request.parameters(for: info, token: nil).map ?? [:]
            if info.options["clientPin"] != nil { (parameters[8], parameters[9]) = (.bytes([]), 1) }
            do {
                try await send(.makeCredential, .map(parameters), waitsForUser: true)
            } catch let error as SecurityKeyError where error.has(.pinNotSet, .pinInvalid, .pinAuthInvalid) {
                return
            }
        }
    }

    /// The change is made, so a key that is lifted just now must not make it look failed.
    func refreshInfoAfterChange() async {
        try? await refreshInfo()
    }
}
