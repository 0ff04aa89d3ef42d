package latchkey

import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.CoroutineStart
import kotlinx.coroutines.Deferred
import kotlinx.coroutines.async
import kotlinx.coroutines.cancelAndJoin
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertFalse
import kotlin.test.assertTrue

/** What comes back from the browser, or from another app's activity, reaches only the call that it answers. */
class WaitingTest {
    private val provider = FakeProvider()
    private val shown = mutableListOf<String>()
    private val codes = 1000..1255

    /** [onPage] plays the system each time that the page is shown, and is given the provider's real answer. */
    private suspend fun signIn(onPage: BrowserVisit.(answer: String) -> Unit): Account {
        val browser = Browser { visit ->
            visit.await { url ->
                shown += url
                visit.onPage(provider.authorize(url))
            }
        }
        return provider.client().signIn(SignInMethod.InBrowser(browser))
    }

    private fun BrowserVisit.comeBackWith(url: String) {
        assertTrue(deliver(url))
        userIsBack()
    }

    private fun CoroutineScope.call(results: ActivityResults<String>): Pair<Int, Deferred<String>> {
        var code = -1
        val result = async(start = CoroutineStart.UNDISPATCHED) { results.await { code = it } }
        return code to result
    }

    @Test
    fun `callbacks without the sign-in's state are ignored`() = test {
        val account = signIn { answer ->
            for (query in listOf("", "?code=EVIL&state=guess", "?error=access_denied", "?state=", "?state=%zz")) {
                assertTrue(deliver(REDIRECT + query))
            }
            assertFalse(deliver(answer.replace("/done", "/other")))
            comeBackWith(answer)
        }
        assertEquals("ada", account.subject)
        assertEquals(1, shown.size)
    }

    @Test
    fun `a page that a stray callback closed is shown again, with a new pushed request`() = test {
        provider.metadata = json("pushed_authorization_request_endpoint" to "${provider.issuer}/push")
        val pushed = mutableListOf<Form>()
        provider.intercept = { request ->
            if (request.path == "/push") pushed += request.form.toList()
            reply(201, json("request_uri" to "urn:${pushed.size}")).takeIf { request.path == "/push" }
        }
        val account = signIn {
            val answer = provider.authorize(provider.issuer.withQuery(pushed.last()))
            comeBackWith(if (shown.size == 1) "$REDIRECT?state=guess" else answer)
        }
        assertEquals("ada", account.subject)
        assertEquals(listOf("urn:1", "urn:2"), shown.map { queryOf(it)["request_uri"] })
    }

    @Test
    fun `the user can still cancel after a stray callback`() = test {
        assertFailsWith<LatchkeyException.UserCancelled> {
            signIn { if (shown.size == 1) comeBackWith("$REDIRECT?state=guess") else userIsBack() }
        }
        assertEquals(2, shown.size)
    }

    @Test
    fun `a provider that drops the state is not opened for ever`() = test {
        assertFailsWith<LatchkeyException.InvalidCallback> { signIn { comeBackWith("$REDIRECT?code=CODE") } }
        assertEquals(4, shown.size)
    }

    @Test
    fun `a cancelled call's late result does not reach the next, also in an activity that was made anew`() = test {
        for (isRecreated in listOf(false, true)) {
            val before = ActivityResults<String>(codes)
            val (oldCode, cancelled) = call(before)
            cancelled.cancelAndJoin()
            val after = if (isRecreated) ActivityResults(codes) else before
            val (code, next) = call(after)
            assertTrue(after.deliver(oldCode) { "late" })
            assertFalse(after.deliver(codes.last + 1) { "the app's own" })
            assertTrue(after.deliver(code) { "fresh" })
            assertEquals("fresh", next.await())
        }
    }

    @Test
    fun `calls use the given request codes in turn, and too few are refused`() = test {
        val results = ActivityResults<Int>(codes)
        val used = codes.map { results.await { code -> results.deliver(code) { code } } }
        assertEquals(codes.toList(), used.sorted())
        for (unfit in listOf(7..7, 0..254, -1..500, 65000..65536)) {
            assertFailsWith<LatchkeyException.InvalidConfiguration> { ActivityResults<Int>(unfit) }
        }
    }
}
