@_exported import LatchkeyCore
@_exported import LatchkeyHTTPClient
