import LatchkeyCoding
import LatchkeyTesting

extension KeyCommands {
    private static let modelNames = SoftwareSecurityKey.Model.all.map(\.name).joined(separator: ", ")

    static let emulate = Command(
        name: "emulate",
        summary: "Run a software security key that touches itself. It forgets everything when it ends.",
        options: [
            Option("udp", "PORT", summary: "Speak CTAPHID at this UDP port of 127.0.0.1; 0 picks a free one."),
            Option(
                "vpcd", "PORT", summary: "Be the card of vsmartcard's reader at this port of 127.0.0.1, usually 35963."),
            Option("model", "MODEL", summary: "One of \(modelNames). Default: the first."), .json,
        ]
    ) { invocation in
        let udp = try invocation.value("udp", as: "a port") { UInt16($0) }
        let vpcd = try invocation.value("vpcd", as: "a port") { UInt16($0) }
        let model = try invocation.value("model", as: "one of \(modelNames)") { name in
            SoftwareSecurityKey.Model.all.first { $0.name == name }
        }
        let key = try SoftwareSecurityKey(model: model ?? .ctap21)
        switch (udp, vpcd) {
        case (let port?, nil):
            try await key.serveUDP(port: port) {
                invocation.report(JSON.Object(["device": "udp:\($0)"]), text: "The software key is ready as udp:\($0)")
            }
        case (nil, let port?):
            try await key.serveVPCD(port: port) {
                invocation.report(JSON.Object(["vpcd": Int(port)]), text: "The software key is in the virtual reader.")
            }
            Terminal.note("The virtual reader has gone.")
        default:
            throw UsageError("give either --udp or --vpcd")
        }
    }
}
