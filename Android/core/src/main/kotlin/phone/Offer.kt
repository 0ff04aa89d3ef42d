package latchkey

/** Something that the phone is asked to do. Show it, and call its method only when the user agrees. */
public sealed interface Offer {
    /** The operator's name for the service. */
    public val serviceName: String

    /** An invitation to make this phone a key of an account. To turn it down, do nothing. */
    public class Enrolment internal constructor(
        description: JsonObject,
        private val subject: Subject,
        private val keys: AccountKeys,
    ) : Offer {
        private val account = description.accounts().singleOrNull() ?: malformed("an enrolment must be for one account")
        override val serviceName: String = description.string("service_name")
        public val username: String = account.username

        /** Whether to ask for a code that was delivered separately. */
        public val needsCode: Boolean = description.flag("needs_code")

        /** Only success spends the invitation. If no reply comes, [Phone.start] finds out whether it did. */
        public suspend fun enrol(code: String? = null): PhoneStatus = keys.enrol(subject, account, code?.trim())
    }

    /** What an enrolled phone can agree to, or deny. */
    public sealed class Request(description: JsonObject) : Offer {
        internal val accounts = description.accounts()
        final override val serviceName: String = description.string("service_name")
        public val id: String = description.string("id")

        /** Who asks. */
        public val asker: String = description.string("asker")

        /** The accounts that could answer. */
        public val usernames: List<String> = accounts.map { it.username }

        /** Counted from when it was opened. */
        public val expiresInSeconds: Long = description.long("expires_in")

        /** Says no. It needs no PIN. */
        public abstract suspend fun deny(reason: DenialReason? = null)
    }

    /** A browser wants to be signed in. Show [browser] and [address], and ask for the number that it displays. */
    public class SignIn internal constructor(
        description: JsonObject,
        private val subject: Subject,
        private val answers: Answers,
    ) : Request(description) {
        /** The browser's own claim, such as "Firefox on Windows". */
        public val browser: String? = description.stringOrNull("browser")?.withoutControls(maximum = 200)
        public val address: String? = description.stringOrNull("address")

        /** There is one try at [number]. With several [usernames] and no [username], the user is asked. */
        public suspend fun signIn(number: String, username: String? = null): Unit =
            answers.signIn(subject, accounts, number.trim(), username)

        override suspend fun deny(reason: DenialReason?): Unit = answers.deny(subject, reason)
    }

    /**
     * A back end wants a confirmation. Show [text] and then each of [fields], whole and unchanged: the key signs
     * exactly those.
     */
    public class Approval internal constructor(
        description: JsonObject,
        private val subject: Subject,
        private val answers: Answers,
    ) : Request(description) {
        public val text: String = description.string("text").displayable()
        public val fields: List<ApprovalField> = ApprovalField.listIn(description).map {
            ApprovalField(it.label.displayable(), it.value.displayable())
        }

        /** As JSON, for the app's own use. The user does not confirm these. */
        public val authorizationDetails: String? = description["authorization_details"]?.let(::jsonText)

        /** Verifies the user, and signs. A request for any other text than this offer's is refused. */
        public suspend fun approve(): Unit =
            answers.approve(subject, accounts, text + fields.joinToString("") { "\n${it.label}\t${it.value}" })

        override suspend fun deny(reason: DenialReason?): Unit = answers.deny(subject, reason)
    }
}

/** A line of an approval, such as its amount. */
public data class ApprovalField(val label: String, val value: String) {
    internal companion object {
        fun listIn(json: JsonObject): List<ApprovalField> =
            json.children("fields").map { ApprovalField(it.string("label"), it.string("value")) }
    }
}

/** Why the user said no. */
public enum class DenialReason(internal val wireName: String) {
    NOT_ME("not_me"),
    WRONG_DETAILS("wrong_details"),
    CHANGED_MIND("changed_mind"),
}

private fun JsonObject.accounts(): List<ListedAccount> = children("accounts").map(::ListedAccount)
