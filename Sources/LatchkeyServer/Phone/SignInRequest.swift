/// What a browser has asked a phone for.
struct SignInRequest: Sendable {
    let number: String
    private let asker: String
    private let browser: String
    private let address: String

    init(from request: Request, asker: String) {
        // The remainder of 64 random bits has no bias that could be measured.
        number = String(10 + Random.bytes(8).reduce(0) { ($0 << 8 | Int($1)) % 90 })
        self.asker = asker
        browser = Self.browserName(request.headers["User-Agent"] ?? "")
        address = request.address
    }

    init(json: JSON.Object) throws {
        number = try json.require("number", .string)
        asker = try json.require("asker", .string)
        browser = try json.require("browser", .string)
        address = try json.require("address", .string)
    }

    var json: JSON.Object { JSON.Object(["number": number, "asker": asker, "browser": browser, "address": address]) }

    /// Everything but the number, which only the browser may show.
    func describe(in operation: inout PhoneOperation) {
        (operation.asker, operation.browser, operation.address) = (asker, browser, address)
    }

    /// Only words of our own, so that a stranger cannot put a message on the user's phone.
    static func browserName(_ userAgent: String) -> String {
        let browsers: KeyValuePairs = [
            "Edg": "Edge", "OPR/": "Opera", "SamsungBrowser/": "Samsung Internet", "Firefox/": "Firefox",
            "FxiOS/": "Firefox", "Chrome/": "Chrome", "CriOS/": "Chrome", "Safari/": "Safari",
        ]
        let systems: KeyValuePairs = [
            "Windows": "Windows", "Android": "Android", "iPhone": "iPhone", "iPad": "iPad", "Macintosh": "Mac",
            "CrOS": "ChromeOS", "Linux": "Linux",
        ]
        let bytes = userAgent.bytes.prefix(512)
        let names = [browsers, systems].map { table in table.first { bytes.firstRange(of: $0.key.bytes) != nil }?.value
        }
        return (names[0] ?? "An unknown browser") + (names[1].map { " on " + $0 } ?? "")
    }
}
