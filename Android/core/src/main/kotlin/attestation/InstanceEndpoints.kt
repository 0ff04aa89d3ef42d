package latchkey

import kotlinx.coroutines.CancellationException

/** The requests of the Mobile Application Instance specification, as docs/reference/attestation.md has them. */
internal class InstanceEndpoints(
    private val issuer: String,
    private val http: Http,
    private val keys: Keys,
    private val integrity: IntegrityProvider?,
) {
    suspend fun nonce(): String = http.send(HttpRequest("$issuer/nonce")).read().token("nonce")

    /** What a new key's certificate must hold. */
    fun challenge(nonce: String, tag: String): ByteArray =
        json("nonce" to nonce, "hardware_key_tag" to tag).text.sha256()

    /** Returns the installation that has registered the instance. */
    suspend fun initialize(nonce: String, tag: String, chain: List<String>): String? {
        val response = withIntegrityToken(challenge(nonce, tag), isDue = true) { token ->
            val body = json(
                "nonce" to nonce,
                "hardware_key_tag" to tag,
                "key_attestation" to chain,
                "integrity_assertion" to token,
            )
            http.send(jsonRequest("$issuer/instance-initialization", body))
        }
        response.check()
        return response.installation
    }

    /** Has the server attest [key], or else a new key. Returns the instance with that key and its attestation. */
    suspend fun bind(instance: AppInstance, key: KeyHandle?): AppInstance {
        val nonce = nonce()
        // A new certificate shows the state of the phone today. At a renewal its key is thrown away.
        val fresh = keys.create(challenge(nonce, instance.tag))
        var bound: AppInstance? = null
        try {
            bound = bind(instance, key ?: fresh.handle, nonce, fresh.chain)
            return bound
        } finally {
            if (bound?.boundKey != fresh.handle) keys.discard(fresh.handle)
        }
    }

    private suspend fun bind(instance: AppInstance, key: KeyHandle, nonce: String, chain: List<String>): AppInstance {
        val clientData = json("nonce" to nonce, "jwk_thumbprint" to key.thumbprint).text.toByteArray()
        val hardwareSignature = keys.sign(instance.hardwareKey, clientData)
        // A minute early, since the request takes a while to arrive.
        val isDue = http.providerTime + 60 >= instance.nextIntegrityAt
        val response = withIntegrityToken(clientData.sha256(), isDue) { token ->
            val claims = json(
                "iss" to "$issuer/instance/${key.thumbprint}",
                "aud" to issuer,
                "iat" to http.providerTime,
                "exp" to http.providerTime + 120,
                "nonce" to nonce,
                "hardware_key_tag" to instance.tag,
                "hardware_signature" to hardwareSignature.base64Url(),
                "key_attestation" to chain,
                "integrity_assertion" to token,
                "cnf" to json("jwk" to key.jwk),
            )
            val assertion = keys.jwt(key, json("typ" to "key-binding+jwt", "kid" to key.thumbprint), claims)
            http.send(jsonRequest("$issuer/key-binding", json("assertion" to assertion)))
        }
        val reply = response.read()
        return instance.copy(
            home = instance.home ?: response.installation,
            boundKey = key,
            attestation = reply.token("client_attestation"),
            nextIntegrityAt = reply.longOrNull("next_integrity_at") ?: 0,
        )
    }

    /** Each token costs the app's quota, so one is fetched only when it is due or the server asks. */
    private suspend fun withIntegrityToken(
        hash: ByteArray,
        isDue: Boolean,
        send: suspend (String?) -> HttpResponse,
    ): HttpResponse {
        if (isDue) return send(integrityToken(hash))
        val response = send(null)
        if (response.members["reason"] != "integrity_token_required") return response
        return send(integrityToken(hash) ?: return response)
    }

    /** Null when Google Play gives none. The server may not insist, and says so if it does. */
    private suspend fun integrityToken(hash: ByteArray): String? = try {
        integrity?.token(hash.base64Url())
    } catch (cancellation: CancellationException) {
        throw cancellation
    } catch (_: Exception) {
        null
    }
}
