package latchkey.android

import android.app.Activity
import android.content.ActivityNotFoundException
import android.content.ComponentName
import android.content.Intent
import android.content.pm.PackageManager
import latchkey.ActivityResults
import latchkey.LatchkeyException
import latchkey.UafIntentLauncher

/** Starts another app's UAF client. The activity must pass its `onActivityResult` to [deliver]. */
public class UafActivityLauncher private constructor(
    private val activity: Activity,
    private val target: ComponentName,
    requestCodes: IntRange,
) : UafIntentLauncher {
    private val results = ActivityResults<UafIntentLauncher.Result>(requestCodes)

    override val component: String = target.flattenToString()

    override suspend fun startForResult(extras: Map<String, Any>): UafIntentLauncher.Result = results.await { code ->
        send(extras) { activity.startActivityForResult(it, code) }
    }

    override suspend fun start(extras: Map<String, Any>): Unit = send(extras, activity::startActivity)

    /** True if the result was this launcher's. */
    public fun deliver(requestCode: Int, resultCode: Int, data: Intent?): Boolean = results.deliver(requestCode) {
        // Another app made these extras, and unpacking them can throw.
        val extras = runCatching { data?.let(::extrasOf) }.getOrNull().orEmpty()
        UafIntentLauncher.Result(resultCode == Activity.RESULT_OK, extras)
    }

    private fun extrasOf(intent: Intent): Map<String, Any> = buildMap {
        for (name in listOf("UAFIntentType", "componentName", "discoveryData", "message")) {
            intent.getStringExtra(name)?.let { put(name, it) }
        }
        if (intent.hasExtra("errorCode")) put("errorCode", intent.getShortExtra("errorCode", UNKNOWN_ERROR))
    }

    private fun send(extras: Map<String, Any>, start: (Intent) -> Unit) {
        val intent = operation().setComponent(target)
        for ((name, value) in extras) {
            if (value is Short) intent.putExtra(name, value) else intent.putExtra(name, value.toString())
        }
        try {
            start(intent)
        } catch (_: ActivityNotFoundException) {
            throw LatchkeyException.Unsupported("the UAF client is no longer installed")
        } catch (_: SecurityException) {
            throw LatchkeyException.Unsupported("the UAF client does not let this app call it")
        }
    }

    public companion object {
        private const val UNKNOWN_ERROR: Short = 0xFF

        /**
         * The UAF client in [packageName]. Null unless it is installed, and signed by the certificate with that digest.
         * Any app can claim to be a UAF client, so no Intent goes to one that the app has not named.
         *
         * @param requestCodes 256 or more between 0 and 65535, which the activity uses for nothing else.
         */
        public fun find(
            activity: Activity,
            packageName: String,
            certificateSha256: ByteArray,
            requestCodes: IntRange,
        ): UafActivityLauncher? {
            val packages = activity.packageManager
            if (!packages.hasSigningCertificate(packageName, certificateSha256, PackageManager.CERT_INPUT_SHA256)) {
                return null
            }

            // Android 13 deprecates these flags for a type that older systems lack.
            @Suppress("DEPRECATION")
            val matches = packages.queryIntentActivities(operation().setPackage(packageName), 0)
            val found = matches.firstOrNull()?.activityInfo ?: return null
            return UafActivityLauncher(activity, ComponentName(found.packageName, found.name), requestCodes)
        }

        private fun operation(): Intent =
            Intent("org.fidoalliance.intent.FIDO_OPERATION").setType("application/fido.uaf_client+json")
    }
}
