/// A page that only tells a person what happened, and what to do next.
struct Message: Sendable {
    enum Tone: String {
        case success, notice, problem
    }

    let tone: Tone
    let heading: String
    let text: String
    let link: (text: String, path: String)?

    init(_ tone: Tone, _ heading: String, _ text: String, link: (text: String, path: String)? = nil) {
        self.tone = tone
        self.heading = heading
        self.text = text
        self.link = link
    }

    static let signedOut = Message(
        .success, "You are signed out", "This browser is no longer signed in. You can close this page.",
        link: ("Sign in again", Endpoint.signIn))

    init(explaining refusal: Refusal) {
        let (heading, text) =
            switch refusal.code {
            case .expiredRequest, .invalidRequestURI:
                (
                    "This sign-in has ended",
                    "It was finished already, or left open for too long. Go back to the app and start again."
                )
            case .staleForm, .invalidOrigin:
                ("This page is out of date", "Nothing was changed. Go back, reload the page and try again.")
            case .disallowedUserAgent:
                (
                    "Open this page in your browser",
                    "The app that is showing it could see everything you do here. Choose “Open in browser” in its menu, or ask its maker for an update."
                )
            case .signupDisabled:
                ("This service is by invitation", "Ask the people who run it to send you an invitation link.")
            case .rateLimited:
                ("Too many attempts", "Wait a few minutes, then try again.")
            case .notFound:
                ("There is no page here", "Check the address, or go back to the app that sent you.")
            case .serverError, .temporarilyUnavailable:
                (
                    "Something went wrong on our side",
                    "Try again in a moment. If it keeps happening, tell the people who run this service."
                )
            default:
                (
                    "This request cannot be used",
                    "The app that sent you here is not set up correctly, so nothing was shared with it. Go back and try again. If it keeps happening, pass the details below to its maker."
                )
            }
        self.init(.problem, heading, text)
    }
}
