@_exported import LatchkeySecurityKey
