// Some evidence says nothing about the device. Then what it last proved is held against the present policy.
extension AppInstance {
    func violations(of policy: ApplePolicy) throws -> [VerificationError] {
        try judgingRecord {
            try policy.judge(
                osVersion: details["os_version"]?.string,
                isMacWithLoweredSecurity: details["full_security"] == .bool(false))
        }
    }

    func violations(of policy: AndroidPolicy) throws -> [VerificationError] {
        let number = { (name: String) in details[name]?.string.flatMap { Int64($0) } }
        let state = AndroidState(
            bootState: details["boot_state"]?.string.map(KeyDescription.BootState.init(rawValue:)),
            isLocked: details["bootloader_locked"] == .bool(true), isInStrongBox: level == .strongbox,
            patchLevel: details["patch_level"]?.integer, osVersion: number("os_version").map { $0 * 10000 },
            appVersion: number("app_version"))
        return try judgingRecord { try policy.judge(state) }
    }

    private func judgingRecord(_ judge: () throws -> [VerificationError]) throws -> [VerificationError] {
        do {
            return try judge()
        } catch let broken as VerificationError {
            throw InstanceFailure(cause: broken, clientID: clientID, deviceID: deviceID, needsInitialization: true)
        }
    }
}
