package latchkey

import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.sync.Mutex
import kotlinx.coroutines.sync.withLock
import java.util.concurrent.atomic.AtomicInteger
import kotlin.random.Random

/**
 * Pairs each call to another app's activity with its own result. That activity outlives a cancelled call, and its
 * result names only a request code, so each call takes the next of [requestCodes].
 */
public class ActivityResults<T>(private val requestCodes: IntRange) {
    private class Call<T>(val requestCode: Int, val result: CompletableDeferred<T> = CompletableDeferred())

    private val turn = Mutex()

    @Volatile
    private var waiting: Call<T>? = null

    init {
        // Android sends no result for a negative code, and androidx keeps the upper 16 bits for itself.
        if (requestCodes.first < 0 || requestCodes.last > 0xFFFF || requestCodes.count() < MIN_CODES) {
            throw LatchkeyException.InvalidConfiguration("give $MIN_CODES or more request codes between 0 and 65535")
        }
    }

    /** Has [start] start the activity, and waits for its result. Calls take turns. */
    public suspend fun await(start: (requestCode: Int) -> Unit): T = turn.withLock {
        val call = Call<T>(requestCodes.first + calls.getAndIncrement().mod(requestCodes.count()))
        waiting = call
        try {
            start(call.requestCode)
            call.result.await()
        } finally {
            waiting = null
        }
    }

    /** True if [requestCode] is one of these. A result whose call is gone is dropped. */
    public fun deliver(requestCode: Int, result: () -> T): Boolean {
        waiting?.takeIf { it.requestCode == requestCode }?.result?.complete(result())
        return requestCode in requestCodes
    }

    private companion object {
        const val MIN_CODES = 256

        /** Shared, and from a random start: a result also reaches an activity or a process that Android made anew. */
        val calls = AtomicInteger(Random.nextInt(0x10000))
    }
}
