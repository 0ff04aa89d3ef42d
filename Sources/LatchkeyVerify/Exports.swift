@_exported import LatchkeyCore
