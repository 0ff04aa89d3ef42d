// The names from other modules that this one's API needs, so that a user imports only it.
@_exported import struct LatchkeyCore.AuthenticationResponse
@_exported import struct LatchkeyCore.COSEAlgorithm
@_exported import struct LatchkeyCore.CreationOptions
@_exported import struct LatchkeyCore.CredentialDescriptor
@_exported import enum LatchkeyCore.JSON
@_exported import struct LatchkeyCore.MalformedInput
@_exported import protocol LatchkeyCore.PasskeyProvider
@_exported import struct LatchkeyCore.PublicKey
@_exported import struct LatchkeyCore.RegistrationResponse
@_exported import struct LatchkeyCore.RequestOptions
@_exported import struct LatchkeyCore.Requirement
@_exported import protocol LatchkeySecurityKey.HIDConnection
@_exported import struct LatchkeySecurityKey.KeyPrompts
@_exported import class LatchkeySecurityKey.SecurityKey
@_exported import struct LatchkeySecurityKey.SecurityKeyClient
@_exported import struct LatchkeySecurityKey.SecurityKeyConnection
@_exported import struct LatchkeySecurityKey.SecurityKeyError
@_exported import protocol LatchkeySecurityKey.SecurityKeyTransport
@_exported import protocol LatchkeySecurityKey.SmartCardConnection

#if canImport(FoundationEssentials)
    @_exported import struct FoundationEssentials.UUID
#else
    @_exported import struct Foundation.UUID
#endif
