// `JSON`, `PublicKey` and `COSEAlgorithm` appear in this module's API, so one import brings them too.
@_exported import LatchkeyCoding
@_exported import LatchkeyCrypto
