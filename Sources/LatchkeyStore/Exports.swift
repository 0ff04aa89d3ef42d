@_exported import LatchkeyCoding
@_exported import LatchkeyCore
@_exported import LatchkeyCrypto

#if canImport(FoundationEssentials)
    @_exported import FoundationEssentials
#else
    @_exported import Foundation
#endif
