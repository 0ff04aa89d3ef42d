// The Swift UAF client on a pipe, for the tests in Interop/uaf: one JSON command a line, and one JSON reply to each.
// It stands where an app would, and plays a user who agrees to everything.
import Foundation
import LatchkeyCoding
import LatchkeyCore
import LatchkeyHTTPClient
import LatchkeyUAF

var prompts = UAFPrompts()
prompts.secret = { _ in "739154" }
prompts.confirmTransaction = { _ in true }
let storage = MemoryStateStore()
let pin = AppSecretAuthenticator(.pin, keys: SoftwareKeyStore(store: storage), store: storage)
let client = UAFClient(authenticators: [pin], store: storage, transport: SystemTransport(), prompts: prompts)
let requester = XCallbackRequester(scheme: "bank", responders: ["org.example.client"])

@MainActor
func run(_ command: JSON.Object) async throws -> (any JSONRepresentable)? {
    func text(_ name: String) throws -> String { try command.require(name, .string) }
    switch try text("do") {
    case "script":
        return UAFWebBridge.script
    case "post":
        let scripts = Locked<[String]>([])
        let frame = try UAFWebBridge.Frame(
            origin: text("origin"), topOrigin: text("origin"), hasOnlySecureContent: command.require("secure", .bool))
        try await UAFWebBridge(client: client).handle(text("posted"), from: frame) { script in
            scripts.withLock { $0.append(script) }
        }
        return scripts.withLock { $0 }
    case "reply":
        return try await XCallbackResponder(client: client).reply(
            to: text("url"), sourceApplication: command["source"]?.string)
    case "ask":
        return try requester.url(for: .operation(UAFMessage(text("request")), channelBinding: UAFChannelBinding()))
    case "read":
        return try requester.result(from: text("url"), sourceApplication: text("source")).message
    case "keys":
        return try await pin.registrations(appID: text("app_id")).map { JSON.Object(["pending": $0.isPending]) }
    default:
        throw MalformedInput("the command is not known")
    }
}

while let line = readLine() {
    var reply = JSON.Object()
    do {
        reply["result"] = try await run(JSON.Object(parsing: line.utf8))?.json ?? .null
    } catch let error as UAFError {
        reply["error"] = .integer(Int64(error.code.rawValue))
    }
    FileHandle.standardOutput.write(Data(reply.json.serialized + [0x0A]))
}
