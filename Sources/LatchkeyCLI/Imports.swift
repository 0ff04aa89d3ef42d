@_exported import LatchkeyCoding
@_exported import LatchkeyCore
@_exported import LatchkeyCrypto
@_exported import LatchkeyHTTPClient
@_exported import LatchkeySecurityKey
@_exported import LatchkeyUAF

#if canImport(FoundationEssentials)
    @_exported import FoundationEssentials
#else
    @_exported import Foundation
#endif
