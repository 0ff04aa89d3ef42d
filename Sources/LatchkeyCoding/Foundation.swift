// The one place that chooses a Foundation. On Linux the full one would bring ICU, and its size.
#if canImport(FoundationEssentials)
    @_exported import FoundationEssentials
#else
    @_exported import Foundation
#endif
