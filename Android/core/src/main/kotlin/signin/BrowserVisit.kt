package latchkey

import kotlinx.coroutines.channels.Channel

/**
 * One sign-in's stay in the browser. A [Browser] reports what happens with [deliver] and [userIsBack], and [await]
 * decides what it means.
 */
public class BrowserVisit internal constructor(
    /** The provider's page. */
    public val url: String,
    public val redirectUri: String,
    private val attempt: SignInAttempt,
    /** The page once more. A pushed request's URL may work only once. */
    private val freshUrl: suspend () -> String,
) {
    private sealed interface Event {
        class Callback(val url: String) : Event

        object Back : Event
    }

    private val events = Channel<Event>(Channel.UNLIMITED)

    /** Takes a URL with which the app was opened. False unless it is at [redirectUri]. */
    public fun deliver(url: String): Boolean =
        isRedirect(url, redirectUri) && events.trySend(Event.Callback(url)).isSuccess

    /** Says that the app is in front again. If a URL brought it there, [deliver] that first. */
    public fun userIsBack() {
        events.trySend(Event.Back)
    }

    /**
     * Has [show] open the page, and returns the callback that has this sign-in's `state`. Any app can send another.
     * That one is ignored, and if it took the user from the page, the page is shown again.
     *
     * @throws LatchkeyException.UserCancelled if the user comes back without any callback.
     */
    public suspend fun await(show: (url: String) -> Unit): String {
        show(url)
        var stray: String? = null
        var reopenings = 0
        while (true) {
            val event = events.receive()
            if (event is Event.Callback) {
                if (attempt.isAnsweredBy(callbackParameters(event.url).orEmpty())) return event.url
                stray = event.url
                continue
            }
            if (stray == null) throw LatchkeyException.UserCancelled()
            // A provider that drops `state` would send the user round for ever. The flow refuses this, and says why.
            if (reopenings == MAX_REOPENINGS) return stray
            reopenings += 1
            stray = null
            show(freshUrl())
        }
    }

    private companion object {
        const val MAX_REOPENINGS = 3
    }
}
