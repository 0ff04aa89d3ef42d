package latchkey.android

import android.app.Activity
import android.app.Application
import android.content.ActivityNotFoundException
import android.content.Intent
import android.net.Uri
import android.os.Bundle
import latchkey.Browser
import latchkey.BrowserVisit
import latchkey.LatchkeyException

/**
 * Opens the provider's page in a Custom Tab, or in the browser where that has none.
 *
 * [activity] must be `singleTask`, have an intent filter for the redirect URI, and pass each new Intent to [deliver].
 */
public class CustomTabsBrowser(private val activity: Activity) : Browser {
    @Volatile
    private var waiting: BrowserVisit? = null

    override suspend fun open(visit: BrowserVisit): String {
        val watcher = ReturnWatcher(activity, visit::userIsBack)
        waiting = visit
        activity.application.registerActivityLifecycleCallbacks(watcher)
        try {
            return visit.await(::show)
        } finally {
            activity.application.unregisterActivityLifecycleCallbacks(watcher)
            if (waiting === visit) waiting = null
        }
    }

    /**
     * True if [intent] is a redirect and a sign-in is waiting, which ignores any but its own. One that nobody waits for
     * goes to [LatchkeyClient.finishSignIn].
     */
    public fun deliver(intent: Intent): Boolean {
        val url = intent.dataString ?: return false
        return waiting?.deliver(url) ?: false
    }

    private fun show(url: String) {
        // This extra, even without a session, is what asks for a Custom Tab.
        val extras = Bundle().apply { putBinder("android.support.customtabs.extra.SESSION", null) }
        val intent = Intent(Intent.ACTION_VIEW, Uri.parse(url)).addCategory(Intent.CATEGORY_BROWSABLE)
        try {
            activity.startActivity(intent.putExtras(extras))
        } catch (_: ActivityNotFoundException) {
            throw LatchkeyException.BrowserFailed("no browser is installed")
        }
    }
}

/**
 * Android says nothing when a tab is closed. The activity just comes back, and a redirect would have come before that.
 */
private class ReturnWatcher(private val watched: Activity, private val onReturn: () -> Unit) :
    Application.ActivityLifecycleCallbacks {
    private var hasLeft = false

    override fun onActivityPaused(activity: Activity) {
        if (activity === watched) hasLeft = true
    }

    override fun onActivityResumed(activity: Activity) {
        if (activity === watched && hasLeft) onReturn()
    }

    override fun onActivityCreated(activity: Activity, savedInstanceState: Bundle?) = Unit

    override fun onActivityStarted(activity: Activity) = Unit

    override fun onActivityStopped(activity: Activity) = Unit

    override fun onActivitySaveInstanceState(activity: Activity, outState: Bundle) = Unit

    override fun onActivityDestroyed(activity: Activity) = Unit
}
