package latchkey

/** Gets tokens from Play Integrity. The sample has the adapter. */
public fun interface IntegrityProvider {
    /**
     * [requestHash] is a standard request's `requestHash`, or a classic one's `nonce`. After any exception the SDK
     * tries without a token.
     */
    public suspend fun token(requestHash: String): String
}
