import LatchkeyCoding

/// The language of one request's pages. It is chosen once, and only when some text is needed.
final class LanguageChoice: Sendable {
    @TaskLocal static var current: LanguageChoice?

    private let languages: Languages
    private let request: Request
    private let state = Locked<(uiLocales: String?, chosen: Language?)>((nil, nil))

    init(among languages: Languages, for request: Request) {
        self.languages = languages
        self.request = request
    }

    /// For a flow that knows its `ui_locales`. The request's parameters are then not read.
    func follow(uiLocales: String?) {
        state.withLock { $0 = (uiLocales ?? "", nil) }
    }

    var language: Language {
        state.withLock { state in
            if let chosen = state.chosen { return chosen }
            let chosen = languages.best(
                uiLocales: state.uiLocales ?? (try? request.parameters())?["ui_locales"] ?? "",
                acceptLanguage: request.headers["Accept-Language"] ?? "")
            state.chosen = chosen
            return chosen
        }
    }
}
