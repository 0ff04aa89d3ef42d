package latchkey

/**
 * A key's answer in UAFV1TLV, as docs/reference/phone-protocol.md lays it out.
 *
 * Its sign counter is always 0. A counter shows that a key was copied, and the key store gives no key out.
 */
internal class UafResponse(
    private val request: UafRequest,
    facet: String,
    private val key: UserKey,
    private val sign: suspend (ByteArray) -> ByteArray,
) {
    private val finalChallenge = json(
        "appID" to request.appId,
        "challenge" to request.challenge,
        "facetID" to facet,
        "channelBinding" to json(),
    ).text.toByteArray().base64Url()

    suspend fun registration(): String {
        val data = item(
            KEY_REGISTRATION_DATA,
            item(AAID, key.aaid.toByteArray()),
            item(
                ASSERTION_INFO,
                u16(VERSION),
                byteArrayOf(USER_VERIFIED),
                u16(P256_DER_SIGNATURE),
                u16(RAW_PUBLIC_KEY),
            ),
            item(FINAL_CHALLENGE_HASH, finalChallenge.sha256()),
            item(KEY_ID, key.id.decodeBase64Url()),
            item(COUNTERS, u32(0), u32(1)),
            item(PUBLIC_KEY, key.handle.point),
        )
        return message(item(REGISTRATION, data, item(SURROGATE_ATTESTATION, item(SIGNATURE, sign(data)))))
    }

    suspend fun authentication(): String {
        val mode = if (request.transaction == null) USER_VERIFIED else TRANSACTION_CONFIRMED
        val data = item(
            SIGNED_DATA,
            item(AAID, key.aaid.toByteArray()),
            item(ASSERTION_INFO, u16(VERSION), byteArrayOf(mode), u16(P256_DER_SIGNATURE)),
            item(AUTHENTICATOR_NONCE, randomBytes(16)),
            item(FINAL_CHALLENGE_HASH, finalChallenge.sha256()),
            item(TRANSACTION_HASH, request.transaction?.sha256() ?: ByteArray(0)),
            item(KEY_ID, key.id.decodeBase64Url()),
            item(COUNTERS, u32(0)),
        )
        return message(item(AUTHENTICATION, data, item(SIGNATURE, sign(data))))
    }

    private fun message(assertion: ByteArray): String {
        val assertions = listOf(json("assertionScheme" to "UAFV1TLV", "assertion" to assertion.base64Url()))
        val message = json("header" to request.header, "fcParams" to finalChallenge, "assertions" to assertions)
        return jsonText(listOf(message))
    }

    private fun item(tag: Int, vararg parts: ByteArray): ByteArray {
        val value = parts.reduce(ByteArray::plus)
        return u16(tag) + u16(value.size) + value
    }

    private fun u16(value: Int): ByteArray = byteArrayOf(value.toByte(), (value shr 8).toByte())

    private fun u32(value: Int): ByteArray = u16(value) + u16(value shr 16)

    private companion object {
        const val REGISTRATION = 0x3E01
        const val AUTHENTICATION = 0x3E02
        const val KEY_REGISTRATION_DATA = 0x3E03
        const val SIGNED_DATA = 0x3E04
        const val SURROGATE_ATTESTATION = 0x3E08
        const val SIGNATURE = 0x2E06
        const val KEY_ID = 0x2E09
        const val FINAL_CHALLENGE_HASH = 0x2E0A
        const val AAID = 0x2E0B
        const val PUBLIC_KEY = 0x2E0C
        const val COUNTERS = 0x2E0D
        const val ASSERTION_INFO = 0x2E0E
        const val AUTHENTICATOR_NONCE = 0x2E0F
        const val TRANSACTION_HASH = 0x2E10

        const val VERSION = 1
        const val USER_VERIFIED: Byte = 1
        const val TRANSACTION_CONFIRMED: Byte = 2
        const val P256_DER_SIGNATURE = 2
        const val RAW_PUBLIC_KEY = 0x100
    }
}
