@_exported import LatchkeyCore
@_exported import LatchkeyHTTPClient
@_exported import LatchkeyUAF
