import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto

/// The pages' styles, scripts and logo, served from the binary.
struct Assets: Sendable {
    private static let consoleScripts: [String: [UInt8]] = [
        "console-access.js": PackageResources.console_access_js,
        "console-api.js": PackageResources.console_api_js,
        "console-approvals.js": PackageResources.console_approvals_js,
        "console-audit.js": PackageResources.console_audit_js,
        "console-charts.js": PackageResources.console_charts_js,
        "console-clients.js": PackageResources.console_clients_js,
        "console-dialogs.js": PackageResources.console_dialogs_js,
        "console-fields.js": PackageResources.console_fields_js,
        "console-frame.js": PackageResources.console_frame_js,
        "console-groups.js": PackageResources.console_groups_js,
        "console-import.js": PackageResources.console_import_js,
        "console-invitations.js": PackageResources.console_invitations_js,
        "console-mail.js": PackageResources.console_mail_js,
        "console-parts.js": PackageResources.console_parts_js,
        "console-profile.js": PackageResources.console_profile_js,
        "console-staff.js": PackageResources.console_staff_js,
        "console-user.js": PackageResources.console_user_js,
        "console-users.js": PackageResources.console_users_js,
        "console-words.js": PackageResources.console_words_js,
        "console.js": PackageResources.console_js,
    ]

    let brand: Brand
    let languages: Languages
    /// Made at the first request, which a node that serves only apps never gets.
    private let files = Locked<[String: HTTPResponse]>([:])

    private func makeFiles() -> [String: HTTPResponse] {
        let scripts = [
            "ceremony.js": PackageResources.ceremony_js, "signin.js": PackageResources.signin_js,
            "form-post.js": PackageResources.form_post_js,
            "enrol.js": PackageResources.enrol_js, "phone.js": PackageResources.phone_js,
            "consent.js": PackageResources.consent_js, "elements.js": PackageResources.elements_js,
            "account.js": PackageResources.account_js, "account-parts.js": PackageResources.account_parts_js,
            "account-rows.js": PackageResources.account_rows_js, "account-words.js": PackageResources.account_words_js,
            "account-approvals.js": PackageResources.account_approvals_js, "approve.js": PackageResources.approve_js,
        ]
        var files = scripts.merging(Self.consoleScripts) { own, _ in own }
            .mapValues { HTTPResponse.file($0, type: "text/javascript; charset=utf-8") }
        for (tag, language) in languages.all {
            files["text-\(tag).js"] = .file(language.script, type: "text/javascript; charset=utf-8")
        }
        files["style.css"] = .file(
            Palette.stylesheet(for: brand.colour).bytes + PackageResources.style_css, type: "text/css; charset=utf-8")
        files["console.css"] = .file(PackageResources.console_css, type: "text/css; charset=utf-8")
        files["logo"] =
            brand.logo.map { .file($0.bytes, type: $0.mediaType) }
            ?? .file(Self.standardLogo(in: brand.colour), type: "image/svg+xml")
        // Browsers ask again each time, so that a page never meets an older release's script.
        return files.mapValues {
            $0.adding(["ETag": "\"\(Array($0.body).sha256.prefix(12).base64URL)\"", "Cache-Control": "no-cache"])
        }
    }

    private static func standardLogo(in colour: Colour) -> [UInt8] {
        let values: [String: HTML] = ["colour": "\(colour.css)", "ink": "\(colour.ink.css)"]
        return Template(PackageResources.logo_svg).filled(with: values).markup.bytes
    }

    func serve(_ request: Request) throws -> HTTPResponse {
        let file = files.withLock { files in
            if files.isEmpty { files = makeFiles() }
            return files[request[pathValue: "name"]]
        }
        guard let file else { throw Refusal.notFound("there is no such file") }
        let isUnchanged = request.headers["If-None-Match"] == file.headers["ETag"]
        return isUnchanged ? HTTPResponse(status: 304, headers: file.headers) : file
    }
}
