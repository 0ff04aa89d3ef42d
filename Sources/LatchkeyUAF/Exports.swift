// The names from other modules that this one's API needs, so that a user imports only it.
@_exported import struct LatchkeyCore.AAID
@_exported import class LatchkeyCore.FileStateStore
@_exported import struct LatchkeyCore.HTTPHeaders
@_exported import struct LatchkeyCore.HTTPRequest
@_exported import struct LatchkeyCore.HTTPResponse
@_exported import protocol LatchkeyCore.HTTPTransport
@_exported import enum LatchkeyCore.JSON
@_exported import protocol LatchkeyCore.KeyStore
@_exported import struct LatchkeyCore.MalformedInput
@_exported import class LatchkeyCore.MemoryStateStore
@_exported import struct LatchkeyCore.PublicKey
@_exported import protocol LatchkeyCore.SigningKey
@_exported import struct LatchkeyCore.SoftwareKeyStore
@_exported import protocol LatchkeyCore.StateStore
@_exported import struct LatchkeyCore.SystemClock
@_exported import struct LatchkeyCore.TransportError
@_exported import struct LatchkeyCore.UAFAssertionEnvelope
@_exported import struct LatchkeyCore.UAFChannelBinding
@_exported import struct LatchkeyCore.UAFExtension
@_exported import struct LatchkeyCore.UAFFacet
@_exported import struct LatchkeyCore.UAFOperation
@_exported import struct LatchkeyCore.UAFServerResponse
@_exported import struct LatchkeyCore.UAFStatus
@_exported import struct LatchkeyCore.UAFTraits
@_exported import struct LatchkeyCore.UAFTransaction
@_exported import struct LatchkeyCore.UAFVersion
@_exported import protocol LatchkeyCore.WallClock

#if canImport(FoundationEssentials)
    @_exported import struct FoundationEssentials.Data
    @_exported import struct FoundationEssentials.Date
#else
    @_exported import struct Foundation.Data
    @_exported import struct Foundation.Date
#endif
