import LatchkeyCoding
import LatchkeyCore

/// The values of one line as people write them, and the strict entry that the admin API takes.
struct ImportRow {
    private static let truths = [
        "true": true, "yes": true, "y": true, "t": true, "1": true, "x": true, "on": true,
        "false": false, "no": false, "n": false, "f": false, "0": false, "off": false,
    ]
    private static let disabledByStatus = [
        "active": false, "enabled": false, "disabled": true, "inactive": true, "locked": true, "blocked": true,
        "suspended": true, "deleted": true,
    ]
    /// Three zeros after a point may be a thousand.
    private static let zeroFractions = [".0", ".00", ",0", ",00"]
    private static let totals: Set = ["total", "totals", "subtotal", "grandtotal", "sum", "summe", "gesamt", "count"]

    /// Nothing here is empty.
    private var values: [ImportColumn: String] = [:]
    /// From a JSON line's list.
    var credentials: [ImportRow] = []

    /// Whether this is what a spreadsheet puts under a table.
    var isTotal: Bool {
        values[.email] == nil && Self.totals.contains(ImportColumn.folded(values[.username] ?? ""))
    }

    mutating func set(_ column: ImportColumn, to value: String) throws {
        guard !value.isEmpty else { return }
        guard values.updateValue(value, forKey: column) == nil else {
            throw MalformedInput("\(column.rawValue) is given twice")
        }
    }

    func entry(line: Int) throws -> JSON.Object {
        guard let username = values[.username] else { throw MalformedInput("the username is missing") }
        for column in [ImportColumn.username, .externalID] where values[column].map(Self.isRounded) == true {
            throw fault(column, "was rounded by a spreadsheet; export the column as text")
        }
        if let id = values[.externalID], Self.isWholeNumberWithPoint(id) {
            throw fault(.externalID, "was made a decimal number by a spreadsheet; export the column as text")
        }
        let hasOwn = [ImportColumn.credentialID, .publicKey].contains { values[$0] != nil }
        let all = try ((hasOwn ? [self] : []) + credentials).map { try $0.credential(of: self) }
        return JSON.Object([
            "line": line, "username": username, "display_name": values[.displayName], "email": values[.email],
            "external_id": values[.externalID], "disabled": try isDisabled(), "credentials": all.isEmpty ? nil : all,
        ])
    }

    /// A credential in a list may leave its handle and RP ID to the line that holds the list.
    private func credential(of owner: ImportRow) throws -> JSON.Object {
        guard let handle = try userHandle() ?? owner.userHandle() else {
            throw MalformedInput(
                "user_handle is missing; a passkey cannot sign in without the one that it was made with")
        }
        return JSON.Object([
            "id": try binary(.credentialID), "public_key": try binary(.publicKey), "user_handle": handle,
            "sign_count": try signCount(), "name": values[.credentialName], "synced": try truth(.synced),
            "rp_id": values[.rpID] ?? owner.values[.rpID],
        ])
    }

    private func isDisabled() throws -> Bool? {
        let byStatus = try values[.status].map { status in
            guard let isDisabled = Self.disabledByStatus[status.asciiLowercased] else {
                throw fault(.status, "must be active or disabled; rename the column if it means something else")
            }
            return isDisabled
        }
        let answers = Set(try [truth(.disabled), truth(.enabled).map(!), byStatus].compactMap { $0 })
        guard answers.count <= 1 else {
            throw MalformedInput("the line says both that the user is disabled and that they are not")
        }
        return answers.first
    }

    private func truth(_ column: ImportColumn) throws -> Bool? {
        try values[column].map { text in
            guard let truth = Self.truths[text.asciiLowercased] else { throw fault(column, "must be true or false") }
            return truth
        }
    }

    private func signCount() throws -> Int64? {
        try values[.signCount].map { text in
            let fraction = Self.zeroFractions.first(where: text.hasSuffix) ?? ""
            guard let count = UInt32(text.dropLast(fraction.count)) else {
                throw fault(.signCount, "must be digits only")
            }
            return Int64(count)
        }
    }

    private func userHandle() throws -> String? {
        let given = [ImportColumn.userHandle, .userHandleText, .userHandleBase64].filter { values[$0] != nil }
        guard given.count <= 1 else { throw MalformedInput("the user handle is given twice") }
        guard let column = given.first, let text = values[column] else { return nil }
        guard column != .userHandleText else { return text.bytes.base64URL }
        let isPlain = text.utf8.allSatisfy(\.isASCIIDigit) || Self.isHexadecimal(text.filter { $0 != "-" })
        guard column == .userHandleBase64 || !isPlain else {
            throw fault(column, "could be text or base64; call the column user_handle_text or user_handle_base64")
        }
        return try decoded(column, text)
    }

    private func binary(_ column: ImportColumn) throws -> String {
        guard let text = values[column] else { throw MalformedInput("\(column.rawValue) is missing") }
        // Hexadecimal is valid base64 too, and would give a credential that never signs in.
        guard !Self.isHexadecimal(text) else { throw fault(column, "looks like hexadecimal; give it in base64url") }
        return try decoded(column, text)
    }

    private func decoded(_ column: ImportColumn, _ text: String) throws -> String {
        // The lenient reader skips spaces, but here one is a plus sign that something has spoiled.
        guard !text.utf8.contains(0x20), let bytes = try? [UInt8](anyBase64: text) else {
            throw fault(column, "must be base64url")
        }
        return bytes.base64URL
    }

    private func fault(_ column: ImportColumn, _ problem: String) -> MalformedInput {
        MalformedInput("\(column.rawValue) \"\(values[column]?.printable(limit: 40) ?? "")\" \(problem)")
    }

    private static func isHexadecimal(_ text: String) -> Bool {
        let digits = text.utf8.dropFirst(text.hasPrefix("0x") ? 2 : 0)
        return digits.count >= 16 && digits.allSatisfy { $0.hexValue != nil }
    }

    /// As in 1001.0, which would never match the ID 1001.
    private static func isWholeNumberWithPoint(_ text: String) -> Bool {
        guard let fraction = zeroFractions.first(where: text.hasSuffix) else { return false }
        return UInt64(text.dropLast(fraction.count)) != nil
    }

    /// As in 1.23457E+11.
    private static func isRounded(_ text: String) -> Bool {
        guard text.utf8.contains(UInt8(ascii: "+")), text.utf8.first?.isASCIIDigit == true else { return false }
        return ["e+", ".e+", ",e+"].contains(
            String(decoding: text.asciiLowercased.utf8.filter { !$0.isASCIIDigit }, as: UTF8.self))
    }
}
