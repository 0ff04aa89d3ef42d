/// What one request has proven about the state of a device and its app.
struct DeviceFindings: Sendable {
    /// To keep as the instance's details. They identify no device.
    var facts = JSON.Object()
    /// Of Android's intermediate certificates.
    var serials: [String] = []
    /// The broken rules of a report-only policy.
    var violations: [VerificationError] = []

    func store(for instance: AppInstance, in transaction: Transaction) throws {
        let rules = JSON.Object(["violations": Set(violations.map(\.code.rawValue)).sorted()])
        try transaction.setDetails(facts.merging(rules), instanceID: instance.id)
        try transaction.addCertificates(serials: serials, instanceID: instance.id)
    }

    /// Any rooted phone can cause these records, so they count as a stranger's failures.
    func report(for instance: AppInstance, attempt: InstanceAttempt) async {
        var reported: Set<VerificationError.Code> = []
        for violation in violations where reported.insert(violation.code).inserted {
            let failure = InstanceFailure(cause: violation, clientID: instance.clientID, deviceID: instance.deviceID)
            await attempt.services.recordFailure(failure.record(.instanceWouldBeRefused, of: attempt.request))
        }
    }

    /// Adds Google Play's verdict, where the app's settings have a way to read one. Call it after every other proof.
    mutating func addVerdict(
        _ token: String?, on app: AndroidApp, instance: AppInstance?, clientDataHash: [UInt8], attempt: InstanceAttempt
    ) async throws {
        guard let play = attempt.services.trustData.playIntegrity(for: app) else { return }
        if let token {
            if play.verifier.asksGoogle(about: token) { try await attempt.commitToAskingGoogle(for: instance) }
            violations += try await play.verifier.verify(
                token: token, clientDataHash: clientDataHash, at: Date(unixSeconds: attempt.request.now)
            ).violations
        } else if play.isRequired {
            let missing = VerificationError(.integrityTokenRequired, "this app must send a Play Integrity token")
            guard app.policy.isReportOnly else { throw missing }
            violations.append(missing)
        }
    }
}

extension DeviceFindings {
    init(_ key: VerifiedAndroidKey) {
        let device = key.keyDescription
        let facts = JSON.Object([
            "os_version": device.osVersion.map { String($0 / 10000) }, "patch_level": device.osPatchLevel,
            "boot_state": device.bootState?.rawValue, "bootloader_locked": device.isDeviceLocked,
            "app_version": device.packages.first { $0.name.isSameBytes(as: key.app.packageName) }?.version.map {
                String($0)
            },
            "certificate_sha256": key.app.certificateDigests.first(where: device.certificateDigests.contains)?.hex,
        ])
        self.init(facts: facts, serials: key.serials, violations: key.violations)
    }

    init(_ key: VerifiedAppAttestation) {
        let device = JSON.Object([
            "os_version": key.osVersion?.printable(limit: 32),
            "full_security": key.platform == "macosx" ? !key.isMacWithLoweredSecurity : nil,
        ])
        self.init(key.build, of: key.app, device: device, violations: key.violations)
    }

    init(_ build: AppBuild, of app: AppleApp, device: JSON.Object, violations: [VerificationError]) {
        let facts = JSON.Object([
            "environment": app.environment.rawValue,
            "app_version": build.version?.printable(limit: 32), "distribution": build.distribution?.description,
        ])
        self.init(facts: device.merging(facts), violations: violations)
    }
}
