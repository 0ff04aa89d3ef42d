import LatchkeyCoding
import LatchkeyUserFiles

/// A file of users that has come whole in one request, read as `latchkey user import` would read it.
struct UploadedUserFile {
    /// In base64 it still fits into a request.
    static let maximumByteCount = 180 << 10
    static let maximumLineCount = 5000

    private(set) var lines: [UserFile.Line] = []
    /// What the reader has recognised and left out.
    private(set) var remarks = JSON.Object()

    init(_ body: JSON.Object) throws {
        try body.refuseMembers(otherThan: ["content", "encoding", "columns", "ignore"])
        let content = try body.require("content", .bytes)
        guard content.count <= Self.maximumByteCount else {
            throw Self.tooLarge("\(Self.maximumByteCount >> 10) KiB")
        }
        do {
            var file = try UserFile(
                TextStream(content, encoding: Self.encoding(in: body)), choices: Self.choices(in: body))
            while let line = try file.next() {
                guard lines.count < Self.maximumLineCount else { throw Self.tooLarge("\(Self.maximumLineCount) users") }
                lines.append(line)
            }
            guard !lines.isEmpty else { throw Refusal.invalidRequest("the file has no users") }
            remarks = file.remarks
        } catch let error as UserFileError {
            let unknown = error.unknownColumns
            throw Refusal(
                400, .invalidRequest, "cannot import the file: \(error)",
                reason: unknown.isEmpty ? "unreadable_file" : "unknown_columns"
            ).adding(["columns": unknown.isEmpty ? nil : unknown])
        }
    }

    private static func encoding(in body: JSON.Object) throws -> NamedEncoding? {
        try body.optional("encoding", .string).map { name in
            guard let encoding = NamedEncoding(name) else {
                throw MalformedInput("\"encoding\" must be a name that iconv knows, such as windows-1252")
            }
            return encoding
        }
    }

    private static func choices(in body: JSON.Object) throws -> ColumnChoices {
        let named = try body.optional("columns", .object)?.members ?? []
        let columns = try named.map { member in
            guard let name = member.value.string else { throw MalformedInput("each of \"columns\" must be a string") }
            return (header: member.name, name: name)
        }
        return try ColumnChoices(columns: columns, ignoring: body.optional("ignore", .strings) ?? [])
    }

    private static func tooLarge(_ limit: String) -> Refusal {
        Refusal(413, .invalidRequest, "the file has over \(limit); use 'latchkey user import'")
    }
}
