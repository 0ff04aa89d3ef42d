package latchkey

import kotlinx.coroutines.flow.first
import java.io.File
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertNull

class ErasingTest {
    private val handset = Handset()
    private val records get() = handset.folder.walk().filter { it.isFile && it.extension != "lock" }.toList()

    @Test
    fun `damaged records and their keys go, offline, and the user enrols anew`() = test {
        val ada = handset.enrol()
        val account = handset.signIn()
        val unfinished = Browser { "${it.redirectUri}?state=guess" }
        assertFailsWith<LatchkeyException.InvalidCallback> { handset.client.signIn(SignInMethod.InBrowser(unfinished)) }
        assertEquals(5, records.size)
        for (file in records) {
            file.copyTo(File(file.path + ".new"))
            file.writeText("{")
        }
        handset.sent.clear()
        handset.client.eraseLocalState()
        assertEquals(emptyList(), records)
        assertEquals(emptySet(), handset.keyStore.aliases)
        assertEquals(emptyList(), handset.sent)
        assertNull(handset.client.account.first())
        assertNull(handset.phone.status.value)
        assertFailsWith<LatchkeyException.SignedOut> { account.userInfo() }
        handset.enrol(ada)
        assertEquals(ada.id, handset.signIn().subject)
    }

    @Test
    fun `another client's keys and records stay`() = test {
        val ada = handset.enrol()
        handset.signIn()
        val configuration = LatchkeyConfiguration(handset.server.issuer, "com.example.other", REDIRECT)
        LatchkeyClient(configuration, FileStateStore(handset.folder), handset.keyStore).eraseLocalState()
        handset.refresh()
        handset.approval(ada).approve()
    }

    @Test
    fun `a step that fails is reported, and stops no other`() = test {
        handset.enrol()
        handset.signIn()
        val session = records.single { it.name.startsWith("session.") }
        session.delete()
        File(session, "obstacle").mkdirs()
        assertFailsWith<LatchkeyException.StorageFailed> { handset.client.eraseLocalState() }
        assertEquals(emptyList(), records)
        assertEquals(emptySet(), handset.keyStore.aliases)
    }
}
