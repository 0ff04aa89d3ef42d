package latchkey

import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.launch
import java.net.URI
import java.security.KeyPairGenerator
import java.time.Instant
import kotlin.test.Test
import kotlin.test.assertContentEquals
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertNull
import kotlin.test.assertTrue
import kotlin.time.Duration.Companion.minutes

/** Each case spoils one thing of a sign-in that works. */
class OAuthChecksTest {
    private val now = Instant.now().epochSecond

    private fun rsa(bits: Int) = KeyPairGenerator.getInstance("RSA").apply { initialize(bits) }.generateKeyPair()

    @Test
    fun `each claim of the ID token is checked`() = test {
        val spoiled = listOf(
            "iss" to "https://id.example.com/", "sub" to "", "sub" to 7,
            "aud" to "other", "aud" to listOf(APP, "other"), "azp" to "other",
            "exp" to now - 600, "exp" to "${now + 600}", "exp" to null, "iat" to now + 3600, "nbf" to now + 3600,
            "nonce" to "other", "nonce" to null, "at_hash" to "AAAA", "auth_time" to now - 3600, "auth_time" to null,
        )
        val options = SignInOptions(maximumAge = 5.minutes)
        val good = json("auth_time" to now, "at_hash" to "ACCESS-1".sha256().copyOf(16).base64Url())
        assertEquals("ada", FakeProvider().apply { claims = good }.signIn(options = options).subject)
        for (claim in spoiled) {
            val provider = FakeProvider().apply { claims = good + JsonObject(mapOf(claim)) }
            val client = provider.client()
            val failure = assertFailsWith<LatchkeyException.InvalidIdToken>("$claim") {
                provider.signIn(client, options)
            }
            assertTrue(claim.first in failure.message.orEmpty(), failure.message)
            assertNull(client.currentAccount())
        }
    }

    @Test
    fun `only a published key's signature counts`() = test {
        val weak = rsa(1024)
        val spoilers = listOf<FakeProvider.() -> Unit>(
            { sign = { signedJwt(json("alg" to "ES256"), it, newKeyPair().private) } },
            { sign = { signedJwt(json("alg" to "none"), it, pair.private).substringBeforeLast('.') + "." } },
            { sign = { signedJwt(json("alg" to "HS256"), it, pair.private) } },
            { sign = { signedJwt(json("alg" to "ES256"), it, pair.private).dropLast(86) + "A".repeat(86) } },
            { sign = { signedJwt(json("alg" to "ES256"), it, pair.private, "SHA256withECDSA") } },
            { sign = { signedJwt(json("alg" to "ES256", "crit" to listOf("x")), it, pair.private) } },
            { keys = listOf(FakeProvider.jwk(pair.public) + json("use" to "enc")) },
            { keys = listOf(FakeProvider.jwk(pair.public) + json("key_ops" to listOf("encrypt"))) },
            { keys = listOf(FakeProvider.jwk(pair.public) + json("alg" to "ES384")) },
            { sign = { signedJwt(json("alg" to "ES384"), it, pair.private, "SHA384withECDSAinP1363Format") } },
            {
                keys = listOf(FakeProvider.jwk(pair.public) + json("kid" to "one"))
                sign = { signedJwt(json("alg" to "ES256", "kid" to "another"), it, pair.private) }
            },
            {
                keys = listOf(FakeProvider.jwk(weak.public))
                sign = { signedJwt(json("alg" to "RS256"), it, weak.private, "SHA256withRSA") }
            },
        )
        for ((index, spoil) in spoilers.withIndex()) {
            assertFailsWith<LatchkeyException.InvalidIdToken>("case $index") { FakeProvider().apply(spoil).signIn() }
        }
    }

    @Test
    fun `a repeated claim is checked as it is read`() = test {
        fun repeating(member: String) = FakeProvider().apply {
            sign = { signedJwt(json("alg" to "ES256"), it.dropLast(1) + ",$member}", pair.private) }
        }
        assertFailsWith<LatchkeyException.InvalidIdToken> { repeating(""" "aud": "other" """).signIn() }
        assertEquals("bob", repeating(""" "sub": "bob" """).signIn().subject)
    }

    @Test
    fun `the usual algorithms verify`() = test {
        val rsa = rsa(2048)
        val cases = listOf(
            Triple("RS256", "SHA256withRSA", rsa),
            Triple("PS256", "RSASSA-PSS", rsa),
            Triple("ES384", "SHA384withECDSAinP1363Format", newKeyPair("secp384r1")),
            Triple("ES512", "SHA512withECDSAinP1363Format", newKeyPair("secp521r1")),
        )
        for ((name, algorithm, keyPair) in cases) {
            val provider = FakeProvider().apply { pair = keyPair }
            provider.sign = { signedJwt(json("alg" to name), it, keyPair.private, algorithm) }
            assertEquals("ada", provider.signIn().subject)
        }
    }

    @Test
    fun `a signature with short numbers keeps its width`() {
        val samples = listOf(ByteArray(64) { if (it % 32 < 3) 0 else -1 }, ByteArray(64) { -1 })
        for (raw in samples) assertContentEquals(raw, EcdsaSignature.toRaw(EcdsaSignature.toDer(raw)))
    }

    @Test
    fun `a callback that is not this sign-in's buys no token`() = test {
        val spoilers = listOf<(String) -> String>(
            { it.replace("state=", "state=x") },
            { it.substringBefore("&state") },
            { it.replace("/done", "/done/x") },
            { "$it&code=other" },
            { "$it&iss=https://evil.example" },
            { "$it&x=%zz" },
            { it.replace("code=CODE&", "") },
        )
        val providers = spoilers.map { FakeProvider().apply { callback = it } } + FakeProvider().apply {
            metadata = json("authorization_response_iss_parameter_supported" to true)
        }
        for (provider in providers) {
            assertFailsWith<LatchkeyException.InvalidCallback> { provider.signIn() }
            assertTrue(provider.requests.none { it.path == "/token" })
        }
        val denying = FakeProvider().apply { callback = { "$it&error=access_denied" } }
        assertEquals("access_denied", assertFailsWith<LatchkeyException.Refused> { denying.signIn() }.refusal?.error)
    }

    @Test
    fun `a sign-in outlives the app's process, and a stranger's callback, and finishes once`() = test {
        val provider = FakeProvider()
        val store = MemoryStateStore()
        var callback = ""
        val stranger = Browser { visit ->
            callback = provider.open(visit)
            "$REDIRECT?code=EVIL&state=guess"
        }
        assertFailsWith<LatchkeyException.InvalidCallback> {
            provider.client(store).signIn(SignInMethod.InBrowser(stranger))
        }
        assertEquals("ada", provider.client(store).finishSignIn(callback).subject)
        assertFailsWith<LatchkeyException.InvalidCallback> { provider.client(store).finishSignIn(callback) }
    }

    @Test
    fun `two providers cannot share a redirect URI`() = test {
        val store = MemoryStateStore()
        val first = FakeProvider().run { signIn(client(store)) }
        val second = FakeProvider("https://other.example.com")
        assertFailsWith<LatchkeyException.InvalidConfiguration> { second.signIn(second.client(store)) }
        first.signOut()
        second.signIn(second.client(store))
    }

    @Test
    fun `unsafe settings and metadata are refused`() = test {
        val issuers = listOf("http://a.example", "a.example", "https://a.example?x", "https://b@a.example")
        for (issuer in issuers) {
            assertFailsWith<LatchkeyException.InvalidConfiguration> { LatchkeyConfiguration(issuer, APP) }
        }
        for (redirect in listOf("app:/done", "http://example.com/done", "$REDIRECT#x")) {
            assertFailsWith<LatchkeyException.InvalidConfiguration> {
                LatchkeyConfiguration("https://id.example.com", APP, redirect)
            }
        }
        assertFailsWith<LatchkeyException.Malformed> {
            FakeProvider().apply { metadata = json("token_endpoint" to "http://id.example.com/token") }.signIn()
        }
        assertFailsWith<LatchkeyException.CodeFlowUnsupported> {
            FakeProvider().apply { metadata = json("code_challenge_methods_supported" to listOf("plain")) }.signIn()
        }
        assertFailsWith<LatchkeyException.InvalidConfiguration> {
            FakeProvider().signIn(options = SignInOptions(extraParameters = mapOf("state" to "x")))
        }
        assertFailsWith<LatchkeyException.InvalidConfiguration> {
            FakeProvider().signIn().send(HttpRequest("http://api.example.com/api"))
        }
    }

    @Test
    fun `another user's answer changes nothing`() = test {
        val provider = FakeProvider()
        val client = provider.client()
        val account = provider.signIn(client)
        provider.intercept = { if (it.path == "/userinfo") reply(200, json("sub" to "eve")) else null }
        assertFailsWith<LatchkeyException.DifferentUser> { account.userInfo() }
        provider.claims = json("sub" to "eve")
        assertFailsWith<LatchkeyException.DifferentUser> {
            client.refresher.authority(account.id, null, refused = "ACCESS-1")
        }
        assertFailsWith<LatchkeyException.DifferentUser> { account.stepUp(StepUp(), SignInMethod.InBrowser(provider)) }
        assertEquals("ada", client.currentAccount()?.subject)
    }

    @Test
    fun `an API's demand is read, and must be met`() = test {
        val provider = FakeProvider()
        val account = provider.signIn()
        val header = "WWW-Authenticate" to """Bearer error="insufficient_user_authentication", acr_values="phr phrh""""
        provider.intercept = { if (it.path == "/api") reply(401, json(), header) else null }
        val demand = assertFailsWith<LatchkeyException.StepUpRequired> {
            account.send(HttpRequest("https://api.example.com/api"))
        }.demand
        assertFailsWith<LatchkeyException.StepUpRequired> { account.stepUp(demand, SignInMethod.InBrowser(provider)) }
        provider.claims = json("acr" to "phrh")
        account.stepUp(demand, SignInMethod.InBrowser(provider))
        assertEquals("phr phrh", provider.authorization["acr_values"])
    }

    @Test
    fun `a sign-in that the user has cancelled cannot be finished`() = test {
        val provider = FakeProvider()
        val client = provider.client()
        var callback = ""
        val closed = Browser { visit ->
            callback = provider.open(visit)
            throw LatchkeyException.UserCancelled()
        }
        assertFailsWith<LatchkeyException.UserCancelled> { client.signIn(SignInMethod.InBrowser(closed)) }
        assertFailsWith<LatchkeyException.InvalidCallback> { client.finishSignIn(callback) }
    }

    @Test
    fun `a laxer sign-in's callback does not meet a step-up`() = test {
        val provider = FakeProvider().apply { claims = json("auth_time" to now - 3600) }
        val client = provider.client()
        val account = provider.signIn(client)
        val overtaken = Browser {
            val callback = CompletableDeferred<String>()
            val waiting = Browser { visit ->
                callback.complete(provider.open(visit))
                awaitCancellation()
            }
            val later = launch { client.signIn(SignInMethod.InBrowser(waiting)) }
            callback.await().also { later.cancel() }
        }
        assertFailsWith<LatchkeyException.InvalidCallback> {
            account.stepUp(StepUp(maximumAgeSeconds = 0), SignInMethod.InBrowser(overtaken))
        }
    }

    @Test
    fun `a step-up does not undo a sign-out`() = test {
        val provider = FakeProvider()
        val client = provider.client()
        val account = provider.signIn(client)
        val slow = Browser { visit ->
            account.signOut()
            provider.open(visit)
        }
        assertFailsWith<LatchkeyException.SignedOut> { account.stepUp(StepUp(), SignInMethod.InBrowser(slow)) }
        assertNull(client.currentAccount())
        assertEquals("REFRESH-2", provider.requests.last { it.path == "/revoke" }.form["token"])
    }
}
