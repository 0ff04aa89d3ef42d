import LatchkeyCoding
import LatchkeyCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Sends a file's users to the server in batches, and commits them together if none is at fault.
struct ImportCommand {
    static let command = Command(
        name: "import", summary: "Add the users of a CSV or JSON Lines file: all of them, or none.", operands: ["FILE"],
        options: [
            Option("dry-run", summary: "Check the file against the server, and add nobody."),
            Option("encoding", "NAME", summary: "The file's encoding, such as windows-1252, if it is not UTF-8."),
        ] + AdminClient.options
    ) { invocation in
        let encoding = try invocation.value(
            "encoding", as: "a name that 'iconv -l' lists, such as windows-1252", NamedEncoding.init)
        var source = try UserFile.open(invocation.operands[0], encoding: encoding)
        // Adding a million users is one transaction.
        let admin = try AdminClient(invocation, timeout: .seconds(3600))
        let id = try await admin.call("POST", "/imports").require("id", .string)
        var command = ImportCommand(admin: admin, path: "/imports/" + Form.escape(id))
        try await command.run(&source, invocation)
    }

    /// Well inside what the server takes in one request.
    private static let batchByteCount = 192 << 10
    private static let faultsShown = 100

    private let admin: AdminClient
    private let path: String
    private var entryCount = 0
    private var totals = JSON.Object(["users": 0, "credentials": 0])
    private var faults: [(line: Int, reason: String)] = []

    private init(admin: AdminClient, path: String) {
        (self.admin, self.path) = (admin, path)
    }

    private mutating func run(_ source: inout any UserSource, _ invocation: Invocation) async throws {
        let isDryRun = invocation.has("dry-run")
        do {
            try await stage(&source)
        } catch {
            _ = try? await admin.call("DELETE", path)
            throw CommandFailure("\(error). Nobody was imported")
        }
        let ignored = source.ignored.sorted()
        if !ignored.isEmpty { Terminal.note("Ignored: " + ignored.joined(separator: ", ").printable()) }
        let commits = !isDryRun && faults.isEmpty && entryCount > 0
        if commits { try await commit() } else { try await admin.call("DELETE", path) }
        faults.sort { $0.line < $1.line }
        let listed = faults.map { JSON.Object(["line": $0.line, "reason": $0.reason]) }
        let result = JSON.Object(["imported": commits, "dry_run": isDryRun, "ignored": ignored, "faults": listed])
        let counts = "\(Self.counted(totals["users"], "user")) and \(Self.counted(totals["credentials"], "credential"))"
        guard faults.isEmpty, entryCount > 0 else {
            if invocation.has("json") { Terminal.result(result.jsonText) } else { showFaults() }
            throw CommandFailure(
                faults.isEmpty
                    ? "the file has no users"
                    : "\(Self.counted(faults.count.json, "line")) at fault; nobody was imported")
        }
        invocation.report(
            totals.merging(result),
            text: commits ? "Imported \(counts)." : "The file is sound: \(counts) would be imported.")
    }

    private mutating func stage(_ source: inout any UserSource) async throws {
        let size = max(source.remainingCount, 1)
        var (batch, byteCount, lastNote) = ([JSON.Object](), 0, ContinuousClock.now)
        while true {
            let entry: JSON.Object
            do {
                guard let row = try source.next() else { return try await send(batch) }
                entry = try row.entry(line: source.line)
            } catch let fault as MalformedInput {
                faults.append((source.line, fault.reason))
                continue
            }
            let entrySize = entry.json.serialized.count + 1
            guard entrySize <= Self.batchByteCount else {
                faults.append((source.line, "the line is too long"))
                continue
            }
            if byteCount + entrySize > Self.batchByteCount {
                try await send(batch)
                (batch, byteCount) = ([], 0)
            }
            batch.append(entry)
            byteCount += entrySize
            if batch.count == 1, ContinuousClock.now - lastNote > .seconds(2) {
                Terminal.note("Checked \(entryCount) lines (\(100 - source.remainingCount * 100 / size)%).")
                lastNote = .now
            }
        }
    }

    private mutating func send(_ batch: [JSON.Object]) async throws {
        let reply = try await admin.call("POST", path + "/users", body: JSON.Object(["users": batch]))
        entryCount += batch.count
        totals = JSON.Object(["users": reply["users"], "credentials": reply["credentials"]])
        faults += (reply["faults"]?.array ?? []).map {
            (Int(clamping: $0["line"]?.integer ?? 0), $0["reason"]?.string ?? "")
        }
    }

    /// If the reply is lost, discarding tells what happened: the server refuses to discard what it has committed.
    private func commit() async throws {
        if entryCount > 10_000 { Terminal.note("Adding them in one transaction.") }
        do {
            try await admin.call("POST", path + "/commit", body: JSON.Object(["entries": entryCount]))
        } catch {
            do {
                try await admin.call("DELETE", path)
            } catch let refusal as AdminClient.Refusal where refusal.code == "import_finished" {
                return
            } catch _ {
                throw CommandFailure(
                    "\(error). Either all were imported or none; see 'latchkey audit --event user.imported'")
            }
            throw CommandFailure("\(error). Nobody was imported")
        }
    }

    private func showFaults() {
        for fault in faults.prefix(Self.faultsShown) {
            Terminal.note("line \(fault.line): \(fault.reason.printable())")
        }
        if faults.count > Self.faultsShown { Terminal.note("… and more; --json lists them all.") }
    }

    private static func counted(_ number: JSON?, _ noun: String) -> String {
        "\(number?.integer ?? 0) \(noun)\(number?.integer == 1 ? "" : "s")"
    }
}
