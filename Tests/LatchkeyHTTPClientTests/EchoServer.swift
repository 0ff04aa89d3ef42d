import Foundation
import LatchkeyCoding
import LatchkeyCore
import LatchkeyCrypto
import LatchkeyHTTPClient
import TestSupport
import Testing

/// Python's HTTP and TLS server on loopback, which describes each request in its reply. It ends with this value.
final class EchoServer: Sendable {
    let url: String
    private let folder: TemporaryFolder
    private let input = Pipe()

    init(_ mode: String = "plain") async throws {
        folder = try TemporaryFolder()
        let (process, output) = (Process(), Pipe())
        process.executableURL = URL(fileURLWithPath: "/usr/bin/env")
        process.arguments = ["python3", Repository.root + "/Interop/providers/echo_server.py", mode, folder.path]
        (process.standardInput, process.standardOutput, process.standardError) = (input, output, FileHandle.nullDevice)
        try process.run()
        let line = await withCheckedContinuation { caller in
            Thread.detachNewThread { caller.resume(returning: output.fileHandleForReading.availableData) }
        }
        let port = try #require(UInt16(String(decoding: line, as: UTF8.self).trimmed))
        url = mode == "plain" ? "http://127.0.0.1:\(port)" : "https://localhost:\(port)"
    }

    deinit { try? input.fileHandleForWriting.close() }

    private var rootFile: String { folder.path + "/root.pem" }

    func certificate() throws -> [UInt8] {
        try #require(PEM.decode(String(contentsOfFile: rootFile, encoding: .utf8), label: "CERTIFICATE").first)
    }

    func pin() throws -> PublicKeyPin {
        let fields = try DER(decoding: certificate()).children(atLeast: 1)[0].children(atLeast: 7)
        return try PublicKeyPin(sha256Base64: fields[6].encoded.sha256.base64)
    }

    /// A transport that trusts this server's certificate.
    func transport(_ adjust: (inout SystemTransport.Settings) throws -> Void) rethrows -> SystemTransport {
        var settings = SystemTransport.Settings()
        settings.extraRootsFile = rootFile
        try adjust(&settings)
        return SystemTransport(settings)
    }

    func facts(_ path: String = "/", through transport: SystemTransport) async throws -> JSON {
        try await JSON(parsing: transport.send(HTTPRequest(url: url + path)).body)
    }

    func failure(_ path: String = "/", through transport: SystemTransport) async -> TransportError.Code? {
        await transport.failure(of: HTTPRequest(url: url + path))
    }
}

extension SystemTransport {
    func failure(of request: HTTPRequest) async -> TransportError.Code? {
        do {
            _ = try await send(request)
            return nil
        } catch {
            return (error as? TransportError)?.code
        }
    }
}
