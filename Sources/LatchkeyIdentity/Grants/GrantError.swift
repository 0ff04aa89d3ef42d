package enum GrantError: Error {
    /// The user has no grant of this ID.
    case notFound
    /// The user or the credential has been disabled or removed since the sign-in.
    case signInEnded
    case browserSignedOut
    case deviceRevoked
    /// A second use has ended what the first one bought.
    case codeUsedOrExpired
    case unknownRefreshToken
    /// A replaced token came back, so the grant has been ended.
    case refreshTokenReused
    case refreshTokenNeedsKey
    case refreshTokenNeedsInstance
}
