package latchkey

import java.net.URI
import java.security.MessageDigest

/** The authorization code flow in the browser (RFC 8252). */
internal class BrowserFlow(private val provider: Provider, private val sessions: Sessions) {
    private val pending = provider.record(RecordKind.PENDING, ::SignInAttempt, SignInAttempt::stored)

    private val redirectUri: String
        get() = provider.configuration.redirectUri
            ?: throw LatchkeyException.InvalidConfiguration("a sign-in in the browser needs a redirect URI")

    suspend fun run(attempt: SignInAttempt, options: SignInOptions, browser: Browser): Session {
        val url = authorizationUrl(attempt, options)
        pending.locked { abandoned ->
            pending.save(attempt)
            abandoned?.let { provider.release(it.binding) }
        }
        val callback = try {
            browser.open(BrowserVisit(url, redirectUri, attempt) { authorizationUrl(attempt, options) })
        } catch (failure: LatchkeyException) {
            // The app is told that this sign-in is over, so no later callback may finish it.
            pending.locked { if (it?.state == attempt.state) pending.save(null) }
            throw failure
        }
        return finish(callback, awaited = attempt).second
    }

    /** Any app can call this one back, so a URL with another `state` leaves the sign-in waiting. */
    suspend fun finish(callback: String, awaited: SignInAttempt? = null): Pair<SignInAttempt, Session> {
        if (!isRedirect(callback, redirectUri)) refuse("it is not the redirect URI")
        val parameters = callbackParameters(callback) ?: refuse("its query is broken, or repeats a parameter")
        val promisesIss = provider.discovery.metadata().promisesIss
        val attempt = pending.locked { attempt ->
            if (attempt == null || !attempt.isAnsweredBy(parameters)) refuse("no sign-in with its state is under way")
            // A later sign-in may have asked for less, such as no `max_age`.
            if (awaited != null && awaited.state != attempt.state) refuse("it answers a later sign-in")
            pending.save(null)
            attempt
        }
        try {
            // RFC 9207
            if ((promisesIss || "iss" in parameters) && parameters["iss"] != provider.issuer) {
                refuse("it does not name this issuer")
            }
            if ("error" in parameters) throw Refusal(status = null, JsonObject(parameters)).toException()
            return attempt to attempt.redeem(parameters["code"] ?: refuse("it has no code"), redirectUri, provider)
        } catch (failure: Exception) {
            provider.release(attempt.binding)
            throw failure
        }
    }

    private suspend fun authorizationUrl(attempt: SignInAttempt, options: SignInOptions): String {
        val metadata = provider.discovery.metadata()
        val endpoint = metadata.authorization
            ?: throw LatchkeyException.CodeFlowUnsupported("the provider has no authorization endpoint")
        claimRedirect(metadata.promisesIss)
        var form = attempt.parameters(options) + listOf("redirect_uri" to redirectUri, "state" to attempt.state)
        if (provider.configuration.usesPushedRequests && metadata.pushedRequest != null) {
            // `dpop_jkt` binds the code as a proof would (RFC 9449, 10.1), and Glewlwyd refuses a proof here.
            val pushed = provider.post(metadata.pushedRequest, form, attempt.binding.copy(usesDpop = false)).read()
            form = listOf("request_uri" to pushed.string("request_uri"))
        }
        return endpoint.withQuery(form + ("client_id" to provider.clientId))
    }

    /**
     * RFC 8252, 8.10: through a shared redirect URI, one provider could take another's codes, unless both send `iss`.
     */
    private suspend fun claimRedirect(promisesIss: Boolean) {
        val users = claims()
        users.locked { stored ->
            val others = stored.orEmpty().filter { it["session"] != sessions.record.name }
            val rival = others
                .filter { it["issuer"] != provider.issuer && !(promisesIss && it["sends_iss"] == true) }
                .find { provider.store.read(it.string("session")) != null }
            if (rival != null) {
                val why = "${rival["issuer"]} uses the same redirect URI; give each issuer its own"
                throw LatchkeyException.InvalidConfiguration(why)
            }
            val own = json("session" to sessions.record.name, "issuer" to provider.issuer, "sends_iss" to promisesIss)
            users.save(others + own)
        }
    }

    /** Other clients share this record, so it stays if it can be read. */
    suspend fun eraseDamagedClaims() {
        if (provider.configuration.redirectUri == null) return
        val users = claims()
        provider.store.withLock(users.name) {
            try {
                users.load()
            } catch (_: LatchkeyException) {
                users.save(null)
            }
        }
    }

    private fun claims(): Record<List<JsonObject>> {
        val name = "redirect." + redirectUri.sha256().copyOf(15).base64Url()
        return Record(provider.store, name, { it.children("users") }, { json("users" to it) })
    }

    private fun refuse(why: String): Nothing =
        throw LatchkeyException.InvalidCallback("the browser's answer is refused: $why")
}

/** Null if the query is broken, or repeats a parameter. */
internal fun callbackParameters(url: String): Map<String, String>? =
    unlessMalformed { parseForm(url.substringBefore('#').substringAfter('?', "")) }

/** Only this app and the provider know the `state`. */
internal fun SignInAttempt.isAnsweredBy(parameters: Map<String, String>): Boolean =
    MessageDigest.isEqual(state.toByteArray(), parameters["state"].orEmpty().toByteArray())

/** Whether [url] is a call back at [redirectUri]. Some providers add a slash to one that has no path. */
public fun isRedirect(url: String, redirectUri: String): Boolean {
    val target = url.substringBefore('#').substringBefore('?')
    return target == redirectUri || (target == "$redirectUri/" && parseUri(redirectUri)?.rawPath == "")
}
