// Nearly every file here speaks of records and of verifiers.
@_exported import LatchkeyStore
@_exported import LatchkeyVerify
