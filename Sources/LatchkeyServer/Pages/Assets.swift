/// The pages' styles, scripts and logo, served from the binary.
struct Assets: Flow {
    let services: Services

    var routes: [Route] {
        let scripts = [
            "ceremony.js": PackageResources.ceremony_js, "signin.js": PackageResources.signin_js,
            "enrol.js": PackageResources.enrol_js, "phone.js": PackageResources.phone_js,
            "consent.js": PackageResources.consent_js, "account.js": PackageResources.account_js,
        ]
        var files = scripts.mapValues { HTTPResponse.file($0, type: "text/javascript; charset=utf-8") }
        for (tag, language) in settings.languages.all {
            files["text-\(tag).js"] = .file(language.script, type: "text/javascript; charset=utf-8")
        }
        files["style.css"] = .file(
            settings.brand.stylesheet.bytes + PackageResources.style_css, type: "text/css; charset=utf-8")
        files["logo"] =
            settings.brand.logo.map { .file($0.bytes, type: $0.mediaType) }
            ?? .file(PackageResources.logo_svg, type: "image/svg+xml")
        // Browsers ask again each time, so that a page never meets an older release's script.
        let tagged = files.mapValues {
            $0.adding(["ETag": "\"\(Array($0.body).sha256.prefix(12).base64URL)\"", "Cache-Control": "no-cache"])
        }
        return [
            Route("GET", "/assets/{name}") { request in
                guard let file = tagged[request[pathValue: "name"]] else {
                    throw Refusal.notFound("there is no such file")
                }
                return request.headers["If-None-Match"] == file.headers["ETag"]
                    ? HTTPResponse(status: 304, headers: file.headers) : file
            }
        ]
    }
}
