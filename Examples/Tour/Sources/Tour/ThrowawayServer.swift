import Foundation

struct Failure: Error, CustomStringConvertible {
    let description: String

    init(_ description: String) {
        self.description = description
    }
}

/// A Latchkey server on loopback, in a folder that is removed with it.
final class ThrowawayServer {
    let issuer = "http://localhost:\(Int.random(in: 20_000..<32_000))"
    let adminToken = UUID().uuidString
    let clientSecret = UUID().uuidString

    private let binary: URL
    private let folder = FileManager.default.temporaryDirectory.appendingPathComponent("latchkey-tour-\(UUID())")
    private var process: Process?

    init(binary: String) throws {
        self.binary = URL(fileURLWithPath: binary)
        try FileManager.default.createDirectory(
            at: folder, withIntermediateDirectories: true, attributes: [.posixPermissions: 0o700])
    }

    /// `root` is the PEM root of the simulated phones, which no server trusts unless it is told to.
    func start(trusting root: String) async throws {
        let settings = """
            {"issuer": "\(issuer)", "attestation": {"extra_apple_roots": ["root.pem"]}, "clients": [
              {"client_id": "bank-app", "first_party": true, "require_attestation": true, "require_dpop": true,
               "ios": {"team_id": "ABCDE12345", "bundle_id": "com.example.bank"}},
              {"client_id": "payments", "type": "confidential", "client_secret": "\(clientSecret)",
               "grant_types": ["urn:openid:params:grant-type:ciba"]}]}
            """
        try write(Data(root.utf8), to: "root.pem")
        try write(Data(settings.utf8), to: "latchkey.json")
        let process = try launch(["serve"], output: "log")
        self.process = process
        for _ in 0..<600 where process.isRunning {
            if try read("log").contains(#""message":"ready""#) { return }
            try await Task.sleep(for: .milliseconds(50))
        }
        throw Failure("the server did not start: \(try read("log"))")
    }

    func stop() async {
        if process?.isRunning == true { process?.terminate() }
        await wait(for: process)
        try? FileManager.default.removeItem(at: folder)
    }

    /// Runs another command of the binary, and returns what it printed.
    func run(_ arguments: String...) async throws -> String {
        let process = try launch(arguments, output: "output")
        await wait(for: process)
        guard process.terminationStatus == 0 else { throw Failure(try read("output")) }
        return try read("output")
    }

    func write(_ data: Data, to name: String) throws { try data.write(to: folder.appendingPathComponent(name)) }

    private func read(_ name: String) throws -> String {
        try String(decoding: Data(contentsOf: folder.appendingPathComponent(name)), as: UTF8.self)
    }

    private func wait(for process: Process?) async {
        while process?.isRunning == true, (try? await Task.sleep(for: .milliseconds(20))) != nil {}
    }

    private func launch(_ arguments: [String], output: String) throws -> Process {
        try write(Data(), to: output)
        let (process, file) = try (Process(), FileHandle(forWritingTo: folder.appendingPathComponent(output)))
        (process.executableURL, process.arguments, process.currentDirectoryURL) = (binary, arguments, folder)
        // Nothing of the caller's own LATCHKEY_ settings, such as a real database, may reach this server.
        process.environment = ProcessInfo.processInfo.environment.filter { !$0.key.hasPrefix("LATCHKEY_") }
            .merging(["LATCHKEY_ADMIN_TOKEN": adminToken]) { $1 }
        (process.standardOutput, process.standardError) = (file, file)
        try process.run()
        return process
    }
}
