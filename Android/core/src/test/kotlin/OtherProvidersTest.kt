package latchkey

import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.launch
import java.io.IOException
import java.time.Clock
import java.time.Instant
import java.time.ZoneOffset
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertFalse
import kotlin.test.assertNotNull
import kotlin.test.assertNull

/** What providers demand of a client, and how it stays signed in with them. */
class OtherProvidersTest {
    private val provider = FakeProvider()
    private val api = HttpRequest("https://api.example.com/api")
    private val later = Clock.offset(Clock.systemUTC(), java.time.Duration.ofSeconds(280))
    private val refreshes
        get() = provider.requests.filter { it.path == "/token" && it.form["grant_type"] == "refresh_token" }

    private suspend fun expiredAccount(store: StateStore = MemoryStateStore()): Account {
        provider.signIn(provider.client(store))
        return assertNotNull(provider.client(store, clock = later).currentAccount())
    }

    @Test
    fun `a proof is dated a little in the past, for a provider that allows no leeway`() = test {
        val clock = Clock.fixed(Instant.now(), ZoneOffset.UTC)
        provider.metadata = json("dpop_signing_alg_values_supported" to listOf("ES256"))
        provider.signIn(provider.client(clock = clock))
        val proof = provider.requests.last { it.path == "/token" }.headers.getValue("DPoP")
        assertEquals(clock.instant().epochSecond - 2, Jwt(proof).claims.long("iat"))
    }

    @Test
    fun `callers in two clients share one refresh`() = test {
        val folder = newFolder()
        val accounts = listOf(
            expiredAccount(FileStateStore(folder)),
            assertNotNull(provider.client(FileStateStore(folder), clock = later).currentAccount()),
        )
        val statuses = List(20) { async(Dispatchers.Default) { accounts[it % 2].send(api).status } }.awaitAll()
        assertEquals(setOf(200), statuses.toSet())
        assertEquals(1, refreshes.size)
    }

    @Test
    fun `a refresh is saved although its caller is cancelled`() = test {
        val account = expiredAccount()
        val (arrived, released) = List(2) { CompletableDeferred<Unit>() }
        provider.intercept = { request ->
            provider.answer(request).also {
                if (request.path == "/token" && arrived.complete(Unit)) released.await()
            }
        }
        val caller = launch { account.send(api) }
        arrived.await()
        caller.cancelAndJoin()
        released.complete(Unit)
        assertEquals(200, account.send(api).status)
        assertEquals(1, refreshes.size)
    }

    @Test
    fun `an outage or a passing demand keeps the refresh token`() = test {
        val account = expiredAccount()
        provider.intercept = { if (it.path == "/token") reply(503, json("error" to "invalid_grant")) else null }
        assertFailsWith<LatchkeyException.Refused> { account.send(api) }
        provider.intercept = { if (it.path == "/token") reply(400, json("error" to "interaction_required")) else null }
        assertFailsWith<LatchkeyException.SignedOut> { account.send(api) }
        provider.intercept = { if (it.path == "/keys") throw IOException("down") else null }
        assertFailsWith<LatchkeyException.Network> { account.send(api) }
        provider.intercept = { null }
        assertEquals(200, account.send(api).status)
    }

    @Test
    fun `a refused token is replaced once`() = test {
        val account = provider.signIn()
        provider.intercept = { if (it.path == "/api") reply(401, json()) else null }
        assertEquals(401, account.send(api).status)
        assertEquals(
            listOf("Bearer ACCESS-1", "Bearer ACCESS-2"),
            provider.requests.filter { it.path == "/api" }.map { it.headers["Authorization"] },
        )
    }

    @Test
    fun `Google gets its secret, and no offline scope`() = test {
        provider.metadata = json(
            "scopes_supported" to listOf("openid", "profile"),
            "token_endpoint_auth_methods_supported" to listOf("client_secret_post", "client_secret_basic"),
        )
        provider.signIn(provider.client(secret = "s e:cret")).signOut()
        assertEquals("openid profile", provider.authorization["scope"])
        assertFalse("client_secret" in provider.authorization)
        assertEquals(
            listOf("s e:cret", "s e:cret"),
            provider.requests.filter { it.method == "POST" }.map { it.form["client_secret"] },
        )
        provider.metadata = json()
        provider.signIn(provider.client(secret = "s e:cret"))
        assertEquals(
            "Basic " + "$APP:s%20e%3Acret".toByteArray().base64(),
            provider.requests.last { it.path == "/token" }.headers["Authorization"],
        )
    }

    @Test
    fun `Nextcloud's metadata is followed within its origin, and no further`() = test {
        val path = "/.well-known/openid-configuration"
        provider.intercept = { if (it.path == path) reply(301, json(), "Location" to "/moved$path") else null }
        provider.signIn()
        provider.intercept = {
            if (it.path == path) reply(301, json(), "Location" to "https://evil.example/moved$path") else null
        }
        assertFailsWith<LatchkeyException.HttpError> { provider.signIn() }
    }

    @Test
    fun `Entra gets its scopes after it has once refused a refresh`() = test {
        val account = expiredAccount()
        provider.intercept = {
            if (it.form["grant_type"] == "refresh_token" && "scope" !in it.form) {
                reply(
                    400,
                    json("error" to "invalid_request"),
                )
            } else {
                null
            }
        }
        account.send(api)
        account.client.refresher.authority(account.id, resource = null, refused = "ACCESS-2")
        assertEquals(listOf(false, true, true), refreshes.map { it.form["scope"] == "openid profile offline_access" })
    }

    @Test
    fun `a sign-out holds here although the provider is down`() = test {
        val client = provider.client()
        val account = provider.signIn(client)
        provider.intercept = { throw IOException("down") }
        assertFailsWith<LatchkeyException.NotRevoked> { account.signOut() }
        assertNull(client.currentAccount())
    }

    @Test
    fun `a new refresh token outlasts a full disk`() = test {
        val memory = MemoryStateStore()
        var isFull = false
        val store = object : StateStore by memory {
            override suspend fun write(name: String, value: ByteArray) =
                if (isFull) throw LatchkeyException.StorageFailed("full") else memory.write(name, value)
        }
        val account = expiredAccount(store)
        isFull = true
        repeat(2) { assertFailsWith<LatchkeyException.StorageFailed> { account.send(api) } }
        isFull = false
        assertEquals(200, account.send(api).status)
        assertEquals(listOf("REFRESH-1", "REFRESH-2", "REFRESH-3"), refreshes.map { it.form["refresh_token"] })
    }

    @Test
    fun `another user's refresh token is not kept`() = test {
        val account = expiredAccount()
        provider.claims = json("sub" to "eve")
        assertFailsWith<LatchkeyException.DifferentUser> { account.send(api) }
        provider.sign = { "" }
        assertFailsWith<LatchkeyException.SignedOut> { account.send(api) }
        assertEquals(emptyList(), provider.requests.filter { it.path == "/api" })
    }
}
