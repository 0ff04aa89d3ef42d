#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

extension URL {
    init(checking text: String) throws {
        guard let url = URL(string: text) else { throw LatchkeyError(.malformed, "a URL for the browser is not valid") }
        self = url
    }
}

extension String {
    var withoutFinalSlash: String { hasSuffix("/") ? String(dropLast()) : self }
}
