package latchkey

import java.security.PublicKey
import java.security.interfaces.ECPublicKey
import java.security.interfaces.RSAPublicKey
import java.time.Clock
import java.time.Instant
import java.util.concurrent.CopyOnWriteArrayList
import java.util.concurrent.atomic.AtomicInteger

/**
 * An OpenID provider in memory that demands PKCE, and rotates refresh tokens strictly. A test changes one thing about
 * it.
 */
internal class FakeProvider(val issuer: String = "https://id.example.com") :
    HttpTransport,
    Browser {
    var pair = newKeyPair()
    var keys: List<JsonObject>? = null
    var metadata = json()
    var claims = json()
    var sign: (String) -> String = { signedJwt(json("alg" to "ES256"), it, pair.private) }
    var callback: (String) -> String = { it }
    var intercept: suspend (HttpRequest) -> HttpResponse? = { null }
    val requests = CopyOnWriteArrayList<HttpRequest>()
    var authorization = emptyMap<String, String>()
    val generation = AtomicInteger()

    fun client(store: StateStore = MemoryStateStore(), secret: String? = null, clock: Clock = Clock.systemUTC()) =
        LatchkeyClient(
            LatchkeyConfiguration(issuer, APP, REDIRECT, secret, transport = this, clock = clock),
            store,
            SoftwareKeyStore(),
        )

    suspend fun signIn(client: LatchkeyClient = client(), options: SignInOptions = SignInOptions()) =
        client.signIn(SignInMethod.InBrowser(this), options)

    override suspend fun open(visit: BrowserVisit): String = authorize(visit.url)

    /** The callback for the request in [url]. */
    fun authorize(url: String): String {
        authorization = queryOf(url)
        return callback(REDIRECT.withQuery(listOf("code" to "CODE", "state" to authorization["state"])))
    }

    override suspend fun send(request: HttpRequest): HttpResponse {
        requests += request
        return intercept(request) ?: answer(request)
    }

    fun answer(request: HttpRequest): HttpResponse = when (request.path.removePrefix("/moved")) {
        "/.well-known/openid-configuration" -> reply(200, defaultMetadata() + metadata)

        "/keys" -> reply(200, json("keys" to (keys ?: listOf(jwk(pair.public)))))

        "/token" -> token(request.form)

        "/revoke" -> HttpResponse(200, emptyMap())

        "/userinfo", "/api" -> reply(
            if (request.headers["Authorization"] == "Bearer ACCESS-$generation") 200 else 401,
            json("sub" to "ada"),
        )

        else -> HttpResponse(404, emptyMap())
    }

    private fun defaultMetadata() = json(
        "issuer" to issuer,
        "authorization_endpoint" to "$issuer/authorize",
        "token_endpoint" to "$issuer/token",
        "jwks_uri" to "$issuer/keys",
        "revocation_endpoint" to "$issuer/revoke",
        "userinfo_endpoint" to "$issuer/userinfo",
    )

    private fun token(form: Map<String, String>): HttpResponse {
        val isGood = when (form["grant_type"]) {
            "authorization_code" -> form["code_verifier"]?.sha256()?.base64Url() == authorization["code_challenge"] &&
                form["redirect_uri"] == REDIRECT

            else -> form["refresh_token"] == "REFRESH-$generation"
        }
        if (!isGood) return reply(400, json("error" to "invalid_grant"))
        val number = generation.incrementAndGet()
        val now = Instant.now().epochSecond
        val identity = json(
            "iss" to issuer,
            "sub" to "ada",
            "aud" to APP,
            "iat" to now,
            "exp" to now + 300,
            "nonce" to authorization["nonce"],
        ) +
            claims
        return reply(
            200,
            json(
                "access_token" to "ACCESS-$number",
                "token_type" to "Bearer",
                "expires_in" to 300,
                "refresh_token" to "REFRESH-$number",
                "id_token" to sign(identity.text),
            ),
        )
    }

    companion object {
        fun jwk(key: PublicKey): JsonObject {
            if (key is RSAPublicKey) {
                return json("kty" to "RSA", "n" to key.modulus.toByteArray().base64Url(), "e" to "AQAB")
            }
            val bits = (key as ECPublicKey).params.curve.field.fieldSize
            val (x, y) = listOf(key.w.affineX, key.w.affineY).map { it.unsigned((bits + 7) / 8).base64Url() }
            return json("kty" to "EC", "crv" to "P-$bits", "x" to x, "y" to y)
        }
    }
}
