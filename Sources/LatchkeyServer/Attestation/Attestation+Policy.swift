import LatchkeyStore
import LatchkeyVerify

// Some evidence says nothing about the device. Then what it last proved is held against the present policy.

extension Device.Attestation {
    /// A rule is broken by what was recorded earlier. A device that has been updated can show it only as a new instance.
    struct Outdated: Error {
        let cause: VerificationError
    }

    func violations(of policy: ApplePolicy) throws -> [VerificationError] {
        try judgingRecord {
            try policy.judge(osVersion: facts.osVersion, isMacWithLoweredSecurity: facts.hasFullSecurity == false)
        }
    }

    func violations(of policy: AndroidPolicy) throws -> [VerificationError] {
        let state = AndroidState(
            bootState: facts.bootState.map(KeyDescription.BootState.init(rawValue:)),
            isLocked: facts.isBootloaderLocked == true, isInStrongBox: level == .strongbox,
            patchLevel: facts.patchLevel,
            osVersion: facts.osVersion.flatMap { Int64($0) }.map { $0 * 10000 },
            appVersion: facts.appVersion.flatMap { Int64($0) })
        return try judgingRecord { try policy.judge(state) }
    }

    private func judgingRecord(_ judge: () throws -> [VerificationError]) throws -> [VerificationError] {
        do {
            return try judge()
        } catch let broken as VerificationError {
            throw Outdated(cause: broken)
        }
    }
}
