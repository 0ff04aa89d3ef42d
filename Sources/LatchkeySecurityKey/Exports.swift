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

#if canImport(FoundationEssentials)
    @_exported import struct FoundationEssentials.UUID
#else
    @_exported import struct Foundation.UUID
#endif
