@_exported import StandInSupport

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

@MainActor public final class UIWindow { public init() {} }

@MainActor public final class UIDevice {
    public static let current = UIDevice()

    public let identifierForVendor: UUID? = UUID()
    public let model = "iPhone"
}

@MainActor public final class UIOpenURLContext {
    public struct Options { public let sourceApplication: String? }

    public let url: URL
    public let options: Options

    package init(url: URL, source: String?) { (self.url, options) = (url, Options(sourceApplication: source)) }
}
