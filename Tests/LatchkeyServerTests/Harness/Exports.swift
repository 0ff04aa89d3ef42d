// Every server test speaks of these.
@_exported import LatchkeyCoding
@_exported import LatchkeyCore
@_exported import LatchkeyCrypto
@_exported import LatchkeyIdentity
@_exported import LatchkeyKit
@_exported import LatchkeyStore
@_exported import LatchkeySupport
@_exported import LatchkeyUAF
@_exported import LatchkeyVerify
@_exported import TestTraits

#if canImport(FoundationEssentials)
    @_exported import FoundationEssentials
#else
    @_exported import Foundation
#endif
