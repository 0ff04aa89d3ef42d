package latchkey

/** One client's dealings with one provider: its requests, with their proofs and client authentication. */
internal class Provider(val configuration: LatchkeyConfiguration, val store: StateStore, keyStore: SigningKeyStore) {
    val issuer: String = configuration.issuer
    val clientId: String = configuration.clientId

    /** Keeps apart the records and keys of clients that share a store. */
    private val owner = "$issuer $clientId".sha256().copyOf(15).base64Url()

    val log = EventLog(configuration.log)
    val http = Http(configuration.transport, configuration.clock, log)
    val keys = Keys(keyStore, owner)
    val discovery = Discovery(issuer, http)
    val dpop = DpopProofs(keys, http)
    val idTokens = IdTokenCheck(issuer, clientId, discovery, http)
    val instances = AppInstances(
        InstanceEndpoints(url(""), http, keys, configuration.integrity),
        keys,
        http,
        record(RecordKind.INSTANCES, AppInstance::listFrom, AppInstance::storedList),
    )

    @Volatile
    private var attestationChallenge: String? = null

    fun url(path: String): String = issuer.removeSuffix("/") + path

    fun <T : Any> record(kind: RecordKind, decode: (JsonObject) -> T, encode: (T) -> JsonObject): Record<T> =
        Record(store, nameOf(kind), decode, encode)

    suspend fun eraseRecord(kind: RecordKind): Unit = store.withLock(nameOf(kind)) { store.delete(nameOf(kind)) }

    private fun nameOf(kind: RecordKind): String = "${kind.prefix}.$owner"

    /** The attested key, where both sides attest. With [renews], the server is asked now whether it still stands. */
    suspend fun attestedBinding(renews: Boolean): SenderBinding {
        if (!configuration.attests || !discovery.metadata().offersInstances) return SenderBinding()
        val instance = if (renews) instances.prepare() else instances.current()
        if (instance == null) {
            log.record(LogEvent.Kind.NOT_ATTESTED, instances.obstacle)
            return SenderBinding()
        }
        return SenderBinding(instance.boundKey, instanceTag = instance.tag)
    }

    /** It comes before anything is asked of the user, so that a lost key shows while it is easy to start again. */
    suspend fun bindingForSignIn(): SenderBinding {
        val attested = attestedBinding(renews = true)
        if (!configuration.usesDpop || !discovery.metadata().offersDpop) return attested
        return attested.copy(key = attested.key ?: keys.create().handle, usesDpop = true)
    }

    suspend fun release(binding: SenderBinding) {
        binding.ownKey?.let { keys.discard(it) }
    }

    /** Posts to one of the provider's OAuth endpoints, as this client. */
    suspend fun post(url: String, form: Form, binding: SenderBinding): HttpResponse {
        val secret = configuration.clientSecret
        val identified = form + ("client_id" to clientId)
        val request = when {
            secret == null -> formRequest(url, identified)
            discovery.metadata().takesSecretInBody -> formRequest(url, identified + ("client_secret" to secret))
            else -> formRequest(url, identified).with(mapOf("Authorization" to basicAuthorization(secret)))
        }
        return send(binding) { request }
    }

    suspend fun tokens(form: Form, resources: List<String>, binding: SenderBinding): TokenReply =
        TokenReply(post(discovery.metadata().token, form + resources.map { "resource" to it }, binding))

    /**
     * Adds the proofs, and tries again once for each thing that the server may demand. [makeRequest] runs for each try.
     */
    suspend fun send(
        binding: SenderBinding,
        token: AccessToken? = null,
        makeRequest: suspend () -> HttpRequest,
    ): HttpResponse {
        var attestation = instances.attestation(binding)
        val met = mutableSetOf<Demand>()
        while (true) {
            val request = makeRequest()
            val proofs = attestationHeaders(attestation, binding) + tokenHeaders(request, binding, token)
            val response = http.send(request.with(proofs))
            response.header("OAuth-Client-Attestation-Challenge")?.let { attestationChallenge = it }
            val demand = when {
                dpop.learnNonce(request.url, response) -> Demand.NONCE
                response.error == "use_attestation_challenge" -> Demand.CHALLENGE
                attestation != null && response.error in STALE_ATTESTATION -> Demand.ATTESTATION
                else -> null
            }
            if (binding.instanceTag == null && demandsAttestation(response)) instances.obstacle?.let { throw it }
            if (demand == null || !met.add(demand)) return response
            // Key binding tells whether the attestation had only aged, or the instance is unknown or revoked.
            if (demand == Demand.ATTESTATION) attestation = instances.attestation(binding, refused = attestation)
        }
    }

    suspend fun tokenHeaders(request: HttpRequest, binding: SenderBinding, token: AccessToken?): Map<String, String> =
        buildMap {
            if (token != null) put("Authorization", (if (token.isBound) "DPoP " else "Bearer ") + token.value)
            val key = binding.dpopKey
            if (key != null && token?.isBound != false) {
                put("DPoP", dpop.make(key, request.method, request.url, token?.value))
            }
        }

    private suspend fun attestationHeaders(attestation: String?, binding: SenderBinding): Map<String, String> {
        if (attestation == null || binding.key == null) return emptyMap()
        val claims = json(
            "aud" to issuer,
            "jti" to randomToken(),
            "iat" to http.proofTime,
            "challenge" to attestationChallenge,
        )
        val proof = keys.jwt(binding.key, json("typ" to "oauth-client-attestation-pop+jwt"), claims)
        return mapOf("OAuth-Client-Attestation" to attestation, "OAuth-Client-Attestation-PoP" to proof)
    }

    private fun basicAuthorization(secret: String): String =
        "Basic " + "${clientId.urlEncoded()}:${secret.urlEncoded()}".toByteArray().base64()

    private fun demandsAttestation(response: HttpResponse): Boolean =
        response.error == "attestation_required" || response.members["reason"] == "attestation_required"

    private enum class Demand { NONCE, CHALLENGE, ATTESTATION }

    private companion object {
        val STALE_ATTESTATION = setOf("use_fresh_attestation", "invalid_client_attestation", "invalid_client")
    }
}
