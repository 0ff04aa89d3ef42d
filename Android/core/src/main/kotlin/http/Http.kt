package latchkey

import kotlinx.coroutines.CancellationException
import java.io.IOException
import java.time.Clock
import java.time.DateTimeException
import java.time.ZonedDateTime
import java.time.format.DateTimeFormatter
import kotlin.time.TimeSource

/**
 * Every request goes through here. It also learns the provider's time, so that a wrong clock on the phone blocks
 * nothing.
 */
internal class Http(private val transport: HttpTransport, private val clock: Clock, private val log: EventLog) {
    @Volatile
    private var learnedOffset: Long? = null

    /** How many seconds the provider is ahead of the phone. */
    val offset: Long get() = learnedOffset ?: 0
    val localTime: Long get() = clock.instant().epochSecond
    val providerTime: Long get() = localTime + offset

    /** For a proof's `iat`. Rounding can put us ahead of the provider, and some refuse any time in their future. */
    val proofTime: Long get() = providerTime - 2

    /** Takes what an earlier run of the app learned, unless this one knows better. */
    fun assumeOffset(offset: Long) {
        learnedOffset = learnedOffset ?: offset
    }

    suspend fun sendToApi(request: HttpRequest): HttpResponse {
        WebUrl.require(request.url)
        val start = TimeSource.Monotonic.markNow()
        var response: HttpResponse? = null
        try {
            return transport.send(request).also { response = it }
        } catch (failure: IOException) {
            throw LatchkeyException.Network(failure)
        } catch (cancellation: CancellationException) {
            throw cancellation
        } catch (failure: RuntimeException) {
            // HTTP clients throw these for a URL, a header or a reply that they dislike, and quote it.
            throw LatchkeyException.Network(IOException("the HTTP client threw ${failure.javaClass.name}"))
        } finally {
            log.record(request, response, start.elapsedNow())
        }
    }

    suspend fun send(request: HttpRequest): HttpResponse {
        val response = sendToApi(request.with(mapOf("Accept" to "application/json")))
        val age = response.header("Age")?.toIntOrNull() ?: 0
        response.header("Date")?.let(::parseDate)?.let { learnedOffset = it + age - localTime }
        return response
    }

    /** For metadata and keys, which some providers redirect. It stays within the origin. */
    suspend fun getPublic(url: String): HttpResponse {
        var response = send(HttpRequest(url))
        var current = url
        repeat(MAXIMUM_REDIRECTS) {
            val location = response.header("Location")?.takeIf { response.status in 300..399 }?.let(::parseUri)
                ?: return response
            current = parseUri(current)?.resolve(location).toString()
            if (WebUrl.parse(current)?.origin != WebUrl.require(url).origin) return response
            response = send(HttpRequest(current))
        }
        return response
    }

    private fun parseDate(text: String): Long? = try {
        ZonedDateTime.parse(text, DateTimeFormatter.RFC_1123_DATE_TIME).toEpochSecond()
    } catch (_: DateTimeException) {
        null
    }

    private companion object {
        const val MAXIMUM_REDIRECTS = 3
    }
}
