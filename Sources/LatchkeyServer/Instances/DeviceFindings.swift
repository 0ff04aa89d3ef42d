/// What one request has proven about the state of a device and its app.
struct DeviceFindings: Sendable {
    /// To keep with the instance. It identifies no device.
    var facts = JSON.Object()
    /// Of Android's intermediate certificates.
    var serials: [String] = []
    /// The broken rules of a report-only policy.
    var violations: [VerificationError] = []

    func store(for instance: AppInstance, request: Request, in transaction: Transaction) throws {
        let rules = JSON.Object(["violations": Set(violations.map(\.code.rawValue)).sorted()])
        try transaction.setDetails(instance.details.merging(facts).merging(rules), instanceID: instance.id)
        try transaction.addCertificates(serials: serials, instanceID: instance.id)
        for violation in violations {
            let failure = InstanceFailure(cause: violation, clientID: instance.clientID, deviceID: instance.deviceID)
            try transaction.insert(failure.record(.instanceWouldBeRefused, of: request))
        }
    }

    /// Adds Google Play's verdict, where the app's settings have a way to read one.
    mutating func addVerdict(
        _ token: String?, on app: AndroidApp, clientDataHash: [UInt8], at now: Int64, trustData: TrustData
    ) async throws {
        guard let play = trustData.playIntegrity(for: app) else { return }
        if let token {
            violations += try await play.verifier.verify(
                token: token, clientDataHash: clientDataHash, at: Date(unixSeconds: now)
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
            "boot_state": device.bootState?.rawValue,
            "app_version": device.packages.first { $0.name.isSameBytes(as: key.app.packageName) }?.version.map {
                String($0)
            },
            "certificate_sha256": key.app.certificateDigests.first(where: device.certificateDigests.contains)?.hex,
        ])
        self.init(facts: facts, serials: key.serials, violations: key.violations)
    }

    init(_ build: AppBuild, of app: AppleApp, osVersion: String? = nil, violations: [VerificationError]) {
        let facts = JSON.Object([
            "environment": app.environment.rawValue, "os_version": osVersion?.printable(limit: 32),
            "app_version": build.version?.printable(limit: 32), "distribution": build.distribution?.description,
        ])
        self.init(facts: facts, violations: violations)
    }
}
