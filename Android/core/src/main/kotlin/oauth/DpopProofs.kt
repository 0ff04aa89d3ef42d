package latchkey

import java.util.concurrent.ConcurrentHashMap

/** Makes proofs of a key (RFC 9449), and keeps each server's nonce. */
internal class DpopProofs(private val keys: Keys, private val http: Http) {
    private val nonces = ConcurrentHashMap<String, String>()

    suspend fun make(key: KeyHandle, method: String, url: String, accessToken: String? = null): String {
        val target = WebUrl.require(url)
        val claims = json(
            "jti" to randomToken(),
            "htm" to method,
            "htu" to target.origin + target.path,
            "iat" to http.proofTime,
            "nonce" to nonces[target.origin],
            "ath" to accessToken?.sha256()?.base64Url(),
        )
        return keys.jwt(key, json("typ" to "dpop+jwt", "jwk" to key.jwk), claims)
    }

    /** True if the server refused the request for want of the nonce that it has now given. */
    fun learnNonce(url: String, response: HttpResponse): Boolean {
        val nonce = response.header("DPoP-Nonce") ?: return false
        if (nonces.size >= MAXIMUM_NONCES) nonces.clear()
        nonces[WebUrl.require(url).origin] = nonce
        return response.status >= 400 && response.error == "use_dpop_nonce"
    }

    private companion object {
        const val MAXIMUM_NONCES = 64
    }
}
