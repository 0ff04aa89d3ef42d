package latchkey.android

import android.annotation.TargetApi
import android.app.Activity
import android.credentials.CreateCredentialException
import android.credentials.CreateCredentialRequest
import android.credentials.CreateCredentialResponse
import android.credentials.CredentialManager
import android.credentials.CredentialOption
import android.credentials.GetCredentialException
import android.credentials.GetCredentialRequest
import android.credentials.GetCredentialResponse
import android.os.Build
import android.os.Bundle
import android.os.OutcomeReceiver
import kotlinx.coroutines.CompletableDeferred
import latchkey.LatchkeyException
import latchkey.PasskeyProvider

/**
 * Passkeys through the platform's `CredentialManager`. Below Android 14, use the sample's adapter for
 * androidx.credentials.
 */
public object SystemPasskeys {
    /** Null below Android 14, and on a device without the service. */
    public fun of(activity: Activity): PasskeyProvider? =
        if (Build.VERSION.SDK_INT >= 34) CredentialManagerPasskeys.of(activity) else null
}

/** The platform passes Bundles on unread. Their keys are those that androidx.credentials and every provider use. */
@TargetApi(34)
private class CredentialManagerPasskeys(private val activity: Activity, private val manager: CredentialManager) :
    PasskeyProvider {
    override suspend fun create(creation: PasskeyProvider.Creation): String {
        val query = requestBundle("CREATE_PUBLIC_KEY_CREDENTIAL_REQUEST", creation.requestJson)
        val data = Bundle(query).apply { putBundle(KEY + "REQUEST_DISPLAY_INFO", displayInfo(creation)) }
        val request = CreateCredentialRequest.Builder(TYPE, data, query).setAlwaysSendAppInfoToProvider(true).build()
        val receiver = Receiver<CreateCredentialResponse, CreateCredentialException> { it.type }
        val response = awaitSystem(receiver.outcome) {
            manager.createCredential(activity, request, it, activity.mainExecutor, receiver)
        }
        return response.data.getString(KEY + "REGISTRATION_RESPONSE_JSON") ?: throw noPasskey()
    }

    override suspend fun get(requestJson: String): String {
        val data = requestBundle("GET_PUBLIC_KEY_CREDENTIAL_OPTION", requestJson)
        val option = CredentialOption.Builder(TYPE, data, data).build()
        val request = GetCredentialRequest.Builder(Bundle()).addCredentialOption(option).build()
        val receiver = Receiver<GetCredentialResponse, GetCredentialException> { it.type }
        val response = awaitSystem(receiver.outcome) {
            manager.getCredential(activity, request, it, activity.mainExecutor, receiver)
        }
        return response.credential.data.getString(KEY + "AUTHENTICATION_RESPONSE_JSON") ?: throw noPasskey()
    }

    private fun requestBundle(subtype: String, requestJson: String): Bundle = Bundle().apply {
        putString(KEY + "SUBTYPE", "androidx.credentials.BUNDLE_VALUE_SUBTYPE_$subtype")
        putString(KEY + "REQUEST_JSON", requestJson)
    }

    private fun displayInfo(creation: PasskeyProvider.Creation): Bundle = Bundle().apply {
        putCharSequence(KEY + "USER_ID", creation.username)
        putCharSequence(KEY + "USER_DISPLAY_NAME", creation.displayName)
    }

    private fun noPasskey() = LatchkeyException.PasskeyFailed("the system's answer holds no passkey")

    private class Receiver<R : Any, E : Exception>(private val typeOf: (E) -> String) : OutcomeReceiver<R, E> {
        val outcome = CompletableDeferred<R>()

        override fun onResult(result: R) {
            outcome.complete(result)
        }

        override fun onError(error: E) {
            val type = typeOf(error)
            val failure = when {
                type.endsWith(".TYPE_USER_CANCELED") -> LatchkeyException.UserCancelled()
                else -> LatchkeyException.PasskeyFailed("$type: ${error.message}")
            }
            outcome.completeExceptionally(failure)
        }
    }

    companion object {
        private const val TYPE = "androidx.credentials.TYPE_PUBLIC_KEY_CREDENTIAL"
        private const val KEY = "androidx.credentials.BUNDLE_KEY_"

        fun of(activity: Activity): PasskeyProvider? =
            activity.getSystemService(CredentialManager::class.java)?.let { CredentialManagerPasskeys(activity, it) }
    }
}
