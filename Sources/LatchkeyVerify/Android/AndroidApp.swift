import LatchkeyCoding

/// An Android app whose evidence is accepted, and what is asked of the devices that run it.
public struct AndroidApp: Sendable {
    public var packageName: String
    /// SHA-256 digests of its signing certificates. The app must be signed with one of them.
    public var certificateDigests: [[UInt8]]
    public var policy: AndroidPolicy
    /// The server's client that lists the app. It comes back in results, and is not checked.
    package var clientID: String?

    public init(packageName: String, certificateDigests: [[UInt8]], policy: AndroidPolicy = .init()) {
        self.packageName = packageName
        self.certificateDigests = certificateDigests
        self.policy = policy
    }

    package init(packageName: String, certificateDigests: [[UInt8]], policy: AndroidPolicy = .init(), clientID: String)
    {
        self.init(packageName: packageName, certificateDigests: certificateDigests, policy: policy)
        self.clientID = clientID
    }

    func matches(packageNames: [String], certificateDigests digests: [[UInt8]]) -> Bool {
        packageNames.containsSameBytes(as: packageName) && digests.contains(where: certificateDigests.contains)
    }
}
