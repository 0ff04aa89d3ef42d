package latchkey

import java.io.File
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertNotEquals
import kotlin.test.assertNotNull
import kotlin.test.assertNull
import kotlin.test.assertTrue

class GlewlwydTest {
    @Test
    fun `signs in with a pushed request and DPoP, and refreshes a token that works once`() = test {
        val folder = newFolder()
        val redirect = "https://app.example.com/done"
        val python = "$PROJECT/.build/venv/bin/python"
        val process = ProcessBuilder(python, "-m", "support.serve_glewlwyd", folder.path, redirect)
            .directory(File(PROJECT, "Interop"))
            .redirectErrorStream(true)
            .redirectOutput(File(folder, "log"))
            .start()
        try {
            val ready = File(folder, "ready.json")
            waitUntil("Glewlwyd") { ready.exists() || !process.isAlive }
            assertTrue(process.isAlive, File(folder, "log").readText())
            val provider = JsonObject.parse(ready.readText())
            val transport = UrlConnectionTransport()
            val browser = Browser { visit ->
                val url = visit.url
                assertTrue("request_uri" in queryOf(url))
                assertNotNull(
                    transport.send(
                        HttpRequest("$url&g_continue", headers = mapOf("Cookie" to provider.string("cookie"))),
                    )
                        .header("Location"),
                )
            }
            val client = LatchkeyClient(
                LatchkeyConfiguration(provider.string("issuer"), "app", redirect),
                MemoryStateStore(),
                SoftwareKeyStore(),
            )
            val account = client.signIn(SignInMethod.InBrowser(browser), SignInOptions(listOf(Scopes.OPENID)))
            var token = client.refresher.authority(account.id, resource = null).token
            assertTrue(token.isBound)
            repeat(3) {
                val next = client.refresher.authority(account.id, resource = null, refused = token.value).token
                assertNotEquals(token.value, next.value)
                token = next
            }
            assertEquals(assertNotNull(account.subject), account.userInfo()["sub"])
            account.signOut()
            assertNull(client.currentAccount())
        } finally {
            process.outputStream.close()
            process.waitFor()
        }
    }
}
