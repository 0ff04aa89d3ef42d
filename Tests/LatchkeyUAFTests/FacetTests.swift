import LatchkeyCoding
import LatchkeyCore
import LatchkeyUAF
import Testing

struct FacetTests {
    let phone = Phone()

    private func list(_ id: String, minor: UInt16 = 0) -> JSON.Object {
        JSON.Object(["trustedFacets": [JSON.Object(["version": UAFVersion(1, minor), "ids": [id]])]])
    }

    private func check(_ facet: UAFFacet = Phone.facet, appID: String = Phone.appID, client: UAFClient? = nil) async
        -> Bool
    {
        await outcome {
            let request = try Phone.registration().uafProtocolMessage.replacing(Phone.appID, with: appID)
            try await (client ?? phone.client).checkPolicy(UAFMessage(request), from: UAFCaller(facet))
        } == .noError
    }

    @Test(arguments: [
        ("https://a.example.co.uk/f", "https://u@B.example.co.uk:443/x?y", "https://b.example.co.uk", true),
        ("https://a.example.co.uk/f", "https://other.co.uk", "https://other.co.uk", false),
        ("https://a.github.io/f", "https://b.github.io", "https://b.github.io", false),
        ("https://10.0.0.1/f", "https://10.1.0.1", "https://10.1.0.1", false),
        ("https://a.example.com/f", "http://b.example.com", "http://b.example.com", false),
        ("https://a.example.com/f", "https://*.example.com", "https://b.example.com", false),
        ("https://a.example.com/f", "https://b.example.com", "https://b.example.com:444", false),
        ("https://a.example.com/f", "android:apk-key-hash:-_-_AA==", "android:apk-key-hash:+/+/AA", true),
        ("https://a.example.com/f", "ios:bundle-id:a.b", "ios:bundle-id:a.B", false),
    ])
    func theListDecides(appID: String, listed: String, caller: String, isAllowed: Bool) async {
        let body = list(listed)
        phone.transport.handler.withLock { $0 = { _ in .json(body) } }
        #expect(await check(UAFFacet(caller), appID: appID) == isAllowed)
    }

    @Test(arguments: [
        ("true", "https://cdn.example.net/f", true), ("false", "https://cdn.example.net/f", false),
        ("true", "http://cdn.example.net/f", false), ("true", "http://localhost/f", false),
        ("true", "/uaf/facets", false),
    ])
    func aRedirectMustBeAuthorised(header: String, target: String, isAllowed: Bool) async {
        let redirect = HTTPResponse(
            status: 302, headers: ["Location": target, "FIDO-AppID-Redirect-Authorized": header])
        let body = list(Phone.facet.description)
        phone.transport.handler.withLock { $0 = { $0.url == Phone.appID ? redirect : .json(body) } }
        #expect(await check() == isAllowed)
    }

    @Test func aListThatCannotBeUsedAllowsNobody() async {
        var html = HTTPResponse.json(list(Phone.facet.description))
        html.headers["Content-Type"] = "text/html"
        let id = Phone.facet.description
        for reply in [html, .json(list(id), status: 404), .json(list(id, minor: 3)), .json(JSON.Object())] {
            phone.transport.handler.withLock { $0 = { _ in reply } }
            #expect(await !check())
        }
    }

    @Test func aListIsCachedAsLongAsItsServerSays() async {
        var reply = HTTPResponse.json(list(Phone.facet.description))
        (reply.headers["Cache-Control"], reply.headers["Age"]) = ("public, max-age=100", "40")
        phone.transport.handler.withLock { [reply] in $0 = { _ in reply } }
        let client = phone.client
        for (wait, fetches) in [(0.0, 1), (59, 1), (1, 2)] {
            phone.clock.advance(seconds: wait)
            #expect(await check(client: client) && phone.transport.requests.count == fetches)
        }
    }
}
