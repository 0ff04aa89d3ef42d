// swift-format-ignore-file: AlwaysUseLowerCamelCase, OneVariableDeclarationPerLine

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

public struct SecCertificate: Sendable {
    let der: Data
}

/// It passes if the system is said to trust it, or if its own certificate is among the anchors.
public final class SecTrust: @unchecked Sendable {
    let leaf: SecCertificate
    let isTrustedBySystem: Bool
    var anchors: [SecCertificate] = []
    var usesAnchorsOnly = false

    package init(certificate: [UInt8], isTrustedBySystem: Bool) {
        leaf = SecCertificate(der: Data(certificate))
        self.isTrustedBySystem = isTrustedBySystem
    }
}

public func SecCertificateCreateWithData(_ allocator: AnyObject?, _ data: CFData) -> SecCertificate? {
    SecCertificate(der: data)
}
public func SecCertificateCopyData(_ certificate: SecCertificate) -> CFData { certificate.der }
public func SecTrustCopyCertificateChain(_ trust: SecTrust) -> CFArray? { [trust.leaf] }

public func SecTrustSetAnchorCertificates(_ trust: SecTrust, _ anchorCertificates: CFArray?) -> OSStatus {
    (trust.anchors, trust.usesAnchorsOnly) = (anchorCertificates as? [SecCertificate] ?? [], true)
    return errSecSuccess
}

public func SecTrustSetAnchorCertificatesOnly(_ trust: SecTrust, _ anchorCertificatesOnly: Bool) -> OSStatus {
    trust.usesAnchorsOnly = anchorCertificatesOnly
    return errSecSuccess
}

public func SecTrustEvaluateWithError(_ trust: SecTrust, _ error: UnsafeMutablePointer<NSError?>?) -> Bool {
    (trust.isTrustedBySystem && !trust.usesAnchorsOnly) || trust.anchors.contains { $0.der == trust.leaf.der }
}
