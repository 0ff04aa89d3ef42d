// The names from other modules that this one's API needs, so that a user imports only it.
@_exported import enum LatchkeyCoding.JSON
@_exported import struct LatchkeyCoding.MalformedInput
@_exported import struct LatchkeyCrypto.COSEAlgorithm
@_exported import struct LatchkeyCrypto.PublicKey

#if canImport(FoundationEssentials)
    @_exported import struct FoundationEssentials.Data
    @_exported import struct FoundationEssentials.Date
#else
    @_exported import struct Foundation.Data
    @_exported import struct Foundation.Date
#endif
