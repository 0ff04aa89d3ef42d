import LatchkeyCoding

/// The subcommands of authenticatorConfig (CTAP 2.1, section 6.11).
package enum ConfigSubcommand: UInt8, Sendable {
    case enableEnterpriseAttestation = 1
    case toggleAlwaysVerify, setMinimumPINLength
}

extension SecurityKey {
    /// Lets the key give enterprise attestations, until it is reset. Needs `configure` on a key with a PIN.
    public func enableEnterpriseAttestation() async throws {
        try await takingTurn {
            guard info.options["ep"] != nil else { throw SecurityKeyError.lacks("enterprise attestation") }
            try await configure(.enableEnterpriseAttestation)
        }
    }

    /// Sets whether the key verifies its user even when a service does not ask. Needs `configure` on a key with a PIN.
    public func setAlwaysVerify(_ isOn: Bool) async throws {
        try await takingTurn {
            guard info.options["alwaysUv"] != nil else { throw SecurityKeyError.lacks("always verifying its user") }
            // The command is a toggle, and another program may have used it since we connected.
            try await refreshInfo()
            if info.offers("alwaysUv") != isOn { try await configure(.toggleAlwaysVerify) }
        }
    }

    /// Raises the least length of the PIN, which only a reset lowers. Needs `configure` on a key with a PIN.
    ///
    /// `visibleTo` lists the RP IDs that may learn the length. A PIN that is now too short must be changed, as must
    /// any PIN with `forcingChange`.
    public func setMinimumPINLength(_ length: Int, visibleTo rpIDs: [String] = [], forcingChange: Bool = false)
        async throws
    {
        try await takingTurn {
            guard info.offers("setMinPINLength") else { throw SecurityKeyError.lacks("a least length for its PIN") }
            // A minimum that no PIN can meet would leave only a reset.
            try Self.require(
                length >= info.minimumPINLength && length <= PIN.maximumByteCount,
                "the least length of the PIN must be from \(info.minimumPINLength) to 63")
            let parties: CBOR? = rpIDs.isEmpty ? nil : .array(rpIDs.map(CBOR.text))
            try await configure(.setMinimumPINLength, [1: .quantity(length), 2: parties, 3: .flag(forcingChange)])
        }
    }

    private func configure(_ subcommand: ConfigSubcommand, _ parameters: CBOR? = nil) async throws {
        guard info.offers("authnrCfg") else { throw SecurityKeyError.lacks("being configured") }
        let token = try tokenIfProtected(for: .configure)
        let message = CTAPCommand.config.authenticatedMessage([subcommand.rawValue], parameters?.encoded ?? [])
        try await send(
            .config,
            [
                1: .integer(Int64(subcommand.rawValue)), 2: parameters, 3: token?.pinProtocol.ctap,
                4: token?.authenticate(message),
            ])
        await refreshInfoAfterChange()
        if info.mustChangePIN { forgetVerification() }
    }
}
