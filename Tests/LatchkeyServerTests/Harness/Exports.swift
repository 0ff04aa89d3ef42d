// Every server test speaks of these.
@_exported import LatchkeyCoding
@_exported import LatchkeyCore
@_exported import TestTraits
@_exported import LatchkeyCrypto
@_exported import LatchkeyKit
@_exported import LatchkeyUAF

#if canImport(FoundationEssentials)
    @_exported import FoundationEssentials
#else
    @_exported import Foundation
#endif
