import LatchkeyCoding

/// A file with places for values: `{{name}}`, `{{#name}}` shown if it is not empty `{{/name}}`, and `{{^name}}` for
/// the opposite. Values are put in once and never read again, so text in them that looks like a place stays text.
/// Text between `[[` and `]]` is translated first.
final class Template: Sendable, Hashable {
    typealias Pieces = [(text: String, tag: String)]

    /// Markup and text to translate, by turns.
    private let runs: [String]

    init(_ file: [UInt8]) {
        runs = String(decoding: file, as: UTF8.self).replacing("]]", with: "[[").split(
            separator: "[[", omittingEmptySubsequences: false
        ).map(String.init)
    }

    static func == (left: Template, right: Template) -> Bool { left === right }
    func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }

    /// A translation may move the places about, so each language splits the text for itself, at its first use.
    private func pieces(in language: Language) -> Pieces {
        if let known = language.templates.withLock({ $0[self] }) { return known }
        let pieces = split(in: language)
        language.templates.withLock { $0[self] = pieces }
        return pieces
    }

    private func split(in language: Language) -> Pieces {
        let parts = runs.enumerated().map { $0.isMultiple(of: 2) ? $1 : language.text($1) }.joined().split(
            separator: "{{", omittingEmptySubsequences: false
        )
        .enumerated().flatMap {
            $0 == 0 ? [$1] : $1.split(separator: "}}", maxSplits: 1, omittingEmptySubsequences: false)
        }
        return stride(from: 0, to: parts.count, by: 2).map {
            (String(parts[$0]), String(parts.dropFirst($0 + 1).first ?? ""))
        }
    }

    func filled(with values: [String: HTML]) -> HTML {
        var output = ""
        var sectionsShown: [Bool] = []
        for (text, tag) in pieces(in: .current) {
            let isShown = !sectionsShown.contains(false)
            if isShown { output += text }
            switch tag.first {
            case "#", "^":
                sectionsShown.append((values[String(tag.dropFirst())]?.markup ?? "").isEmpty == (tag.first == "^"))
            case "/": _ = sectionsShown.popLast()
            default: if isShown { output += values[tag]?.markup ?? "" }
            }
        }
        return HTML(trusting: output)
    }
}
