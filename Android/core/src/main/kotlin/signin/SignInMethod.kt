package latchkey

/** How the user signs in. */
public sealed interface SignInMethod {
    /** On the provider's own page. It works with any provider. */
    public class InBrowser(internal val browser: Browser) : SignInMethod

    /** With a passkey in the app's own screens. [fallback] takes over if the server wants a browser. */
    public class Passkey(internal val passkeys: PasskeyProvider, internal val fallback: Browser? = null) : SignInMethod

    /** With the PIN or the biometrics of an enrolled phone. */
    public class PhoneKey(internal val phone: Phone) : SignInMethod
}

/**
 * Shows the provider's page. On a phone it is `CustomTabsBrowser`. Never use a web view, in which the app could read
 * what is typed.
 */
public fun interface Browser {
    /**
     * Opens the page of [visit], and returns the URL that answers it, as [BrowserVisit.await] does.
     *
     * @throws LatchkeyException.UserCancelled if the user comes back without it.
     */
    public suspend fun open(visit: BrowserVisit): String
}

/**
 * The system's passkeys, in WebAuthn's JSON forms. On Android 14 it is `SystemPasskeys`, and the sample has an adapter
 * for androidx.credentials. Its calls throw [LatchkeyException.UserCancelled] or [LatchkeyException.PasskeyFailed].
 */
public interface PasskeyProvider {
    /** [requestJson] is a `PublicKeyCredentialCreationOptionsJSON`. The names are those of its `user`. */
    public class Creation(public val requestJson: String, public val username: String, public val displayName: String?)

    /** Returns a `RegistrationResponseJSON`. */
    public suspend fun create(creation: Creation): String

    /** Takes a `PublicKeyCredentialRequestOptionsJSON`, and returns an `AuthenticationResponseJSON`. */
    public suspend fun get(requestJson: String): String
}
