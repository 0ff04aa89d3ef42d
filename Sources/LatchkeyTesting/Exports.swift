@_exported import LatchkeyKit
@_exported import LatchkeySecurityKey
