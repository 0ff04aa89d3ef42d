// Nearly every file here speaks of records and of verifiers.
@_exported import LatchkeyCoding
@_exported import LatchkeyCore
@_exported import LatchkeyCrypto
@_exported import LatchkeyStore
@_exported import LatchkeyVerify

#if canImport(FoundationEssentials)
    @_exported import FoundationEssentials
#else
    @_exported import Foundation
#endif
