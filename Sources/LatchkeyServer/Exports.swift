// Nearly every file here speaks of records and of verifiers.
@_exported import LatchkeyStore
@_exported import LatchkeyVerify

/// The verifier's name sets it apart from the SDK's `AccessToken`, which the server never sees.
typealias AccessToken = VerifiedAccessToken
