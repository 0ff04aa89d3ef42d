@_exported import LatchkeyKit
@_exported import LatchkeySecurityKey
@_exported import LatchkeyUAF
