// The names from other modules that this one's API needs, so that a user imports only it.
@_exported import struct LatchkeyCore.HTTPHeaders
@_exported import struct LatchkeyCore.HTTPRequest
@_exported import struct LatchkeyCore.HTTPResponse
@_exported import protocol LatchkeyCore.HTTPTransport
@_exported import struct LatchkeyCore.MalformedInput
@_exported import struct LatchkeyCore.PublicKey
@_exported import struct LatchkeyCore.TransportError

#if canImport(FoundationEssentials)
    @_exported import struct FoundationEssentials.Data
#else
    @_exported import struct Foundation.Data
#endif
