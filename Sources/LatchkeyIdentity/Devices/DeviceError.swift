package enum DeviceError: Error {
    case notFound
    /// The key has never enrolled as a phone.
    case unknownPhone
    case revoked
    case attestationRequired
    /// Its keys may approve only after this many seconds more.
    case tooNew(retryAfter: Int64)
}
