package latchkey

import com.example.app.LatchkeyInterceptor
import com.example.app.OkHttpTransport
import kotlinx.coroutines.flow.first
import okhttp3.Interceptor
import okhttp3.OkHttpClient
import okhttp3.Request
import java.io.IOException
import java.net.URI
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertIs
import kotlin.test.assertNotNull
import kotlin.test.assertNull

/** Signing in to the real server. */
class SignInTest {
    private val handset = Handset()
    private val server = handset.server

    @Test
    fun `a passkey works from the app's own origin, and from no other app's`() = test {
        val ada = server.addUser()
        val invitation = server.invite(ada, json("with_code" to true))
        val token = Invitation.fromToken(invitation.string("token"))
        val code = invitation.string("code")
        assertFailsWith<LatchkeyException.Refused> {
            handset.client.enrolPasskey(token, AndroidPasskey("other".toByteArray()), code = code)
        }
        val passkey = AndroidPasskey()
        handset.client.enrolPasskey(token, passkey, "Work phone", code)
        assertFailsWith<LatchkeyException.Refused> {
            handset.client.signIn(SignInMethod.Passkey(passkey.inAnotherApp()))
        }
        val account = handset.client.signIn(SignInMethod.Passkey(passkey), WITH_ACCOUNT)
        assertEquals(ada.id to "phr", account.subject to account.claims["acr"])

        val second = AndroidPasskey()
        account.addPasskey(second)
        account.stepUp(StepUp(maximumAgeSeconds = 0), SignInMethod.Passkey(second))
        assertEquals(1, server.grants(ada).size)
        account.signOut()
        assertNull(handset.client.account.first())
        assertEquals(emptyList(), server.grants(ada))
    }

    @Test
    fun `the server's asset links name the app as Android wants`() = test {
        val response = server.send(HttpRequest(server.issuer + "/.well-known/assetlinks.json"))
        val statement = assertNotNull(JsonObject.from((parseJson(response.body.decodeToString()) as List<*>).single()))
        val fingerprint = SIGNING_CERTIFICATE.sha256().toHexString().uppercase().chunked(2).joinToString(":")
        assertEquals("application/json", response.header("Content-Type"))
        assertEquals(
            listOf("handle_all_urls", "get_login_creds").map { "delegate_permission/common.$it" },
            statement.strings("relation"),
        )
        assertEquals(
            mapOf(
                "namespace" to "android_app",
                "package_name" to APP,
                "sha256_cert_fingerprints" to listOf(fingerprint),
            ),
            statement["target"],
        )
    }

    @Test
    fun `the browser takes over where the server wants it, with a pushed and attested request`() = test {
        Server(client = json("native_sign_in" to false)).use { strict ->
            val app = Handset(strict)
            assertFailsWith<LatchkeyException.BrowserRequired> {
                app.client.signIn(SignInMethod.Passkey(AndroidPasskey()))
            }
            val ada = app.enrol()
            val browser = Browser { visit ->
                assertEquals(setOf("client_id", "request_uri"), queryOf(visit.url).keys)
                val page = strict.asPage("/signin/phone", json()).read()
                assertIs<Offer.SignIn>(app.phone.open(page.string("link"))).signIn(page["number"].toString())
                val cookie = strict.asPage("/signin/phone/status", json("state" to page["state"]))
                    .headers.getValue("set-cookie")
                    .joinToString("; ") { it.substringBefore(';') }
                confirm(strict, visit.url, cookie)
            }
            assertEquals(ada.id, app.client.signIn(SignInMethod.Passkey(AndroidPasskey(), browser)).subject)
            assertEquals("tee", Jwt(app.refresh().token.value).claims["attestation"])
        }
    }

    /** Follows the server's pages as a browser with that cookie would, and agrees. */
    private suspend fun confirm(server: Server, url: String, cookie: String): String {
        val headers = mutableMapOf("Cookie" to cookie, "Origin" to server.issuer)
        var request = HttpRequest(url)
        while (request.url.startsWith(server.issuer)) {
            val response = server.send(request.with(headers))
            response.headers["set-cookie"]?.forEach { headers["Cookie"] += "; " + it.substringBefore(';') }
            val page = response.body.decodeToString()
            val fields = Regex("""name="(\w+)" value="([^"]*)"""").findAll(page).map {
                it.groupValues[1] to it.groupValues[2]
            }.filter { it.second != "deny" }.distinctBy { it.first }
            val next = response.header("Location")
                ?: assertNotNull(Regex("""action="([^"]*)"""").find(page), page).groupValues[1]
            val target = URI(server.issuer).resolve(next).toString()
            request =
                if (response.header("Location") != null) HttpRequest(target) else formRequest(target, fields.toList())
        }
        return request.url
    }

    @Test
    fun `a step-up that falls short leaves the sign-in as it was`() = test {
        handset.enrol()
        val account = handset.signIn()
        val before = handset.client.refresher.session(account.id).refreshToken
        assertFailsWith<LatchkeyException.StepUpRequired> {
            account.stepUp(StepUp(scopes = listOf("unheard-of")), SignInMethod.PhoneKey(handset.phone))
        }
        assertEquals(before, handset.client.refresher.session(account.id).refreshToken)
        handset.refresh()
    }

    @Test
    fun `a token for an API still leaves the account within reach`() = test {
        Server(client = json("resources" to listOf("https://api.example.com"))).use { withApi ->
            val app = Handset(withApi)
            app.enrol()
            val account = app.client.signIn(
                SignInMethod.PhoneKey(app.phone),
                SignInOptions(WITH_ACCOUNT.scopes, listOf("https://api.example.com")),
            )
            assertEquals(listOf("https://api.example.com"), Jwt(app.refresh().token.value).audiences)
            assertEquals(1, account.management.devices().size)
        }
    }

    @Test
    fun `a lost refresh signs nobody out, and an ended grant does`() = test {
        val ada = handset.enrol()
        handset.signIn()
        handset.loseReplies("/token")
        assertFailsWith<LatchkeyException.Network> { handset.refresh() }
        handset.refresh()
        server.admin("DELETE", "/users/${ada.id}/grants/" + server.grants(ada).single()["id"])
        assertFailsWith<LatchkeyException.SignedOut> { handset.refresh() }
        assertNull(handset.client.currentAccount())
    }

    @Test
    fun `the sample's interceptor authorizes OkHttp's requests, for the API's host alone`() = test {
        val ada = handset.enrol()
        val account = handset.signIn()
        handset.relaunch()
        fun userInfo(apiHost: String) =
            OkHttpClient.Builder().addInterceptor(LatchkeyInterceptor(handset.client, apiHost)).build()
                .newCall(Request.Builder().url(server.issuer + "/userinfo").build()).execute().use {
                    it.code() to it.body()?.string().orEmpty()
                }
        assertEquals(ada.id, JsonObject.parse(userInfo("localhost").second)["sub"])
        assertEquals(401, userInfo("api.example.com").first)
        account.signOut()
        assertIs<LatchkeyException.SignedOut>(assertFailsWith<IOException> { userInfo("localhost") }.cause)
    }

    @Test
    fun `the sample's transport shows the app's interceptors nothing`() = test {
        val spy = Interceptor { error("an interceptor saw the request") }
        val shared = OkHttpClient.Builder().addInterceptor(spy).addNetworkInterceptor(spy).build()
        assertEquals(200, OkHttpTransport(shared).send(HttpRequest(server.issuer + "/phone")).status)
    }
}
