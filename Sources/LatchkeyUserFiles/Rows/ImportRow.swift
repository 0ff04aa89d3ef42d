import LatchkeyCoding

/// The values of one line as people write them, and the strict entry that the admin API takes.
struct ImportRow {
    private static let truths = [
        "true": true, "yes": true, "y": true, "t": true, "1": true, "x": true, "on": true,
        "false": false, "no": false, "n": false, "f": false, "0": false, "off": false,
    ]
    /// By the folded word. Those from "staged" on are Okta's, as its API and its reports spell them.
    private static let disabledByStatus = [
        "active": false, "enabled": false, "disabled": true, "inactive": true, "locked": true, "blocked": true,
        "suspended": true, "deleted": true, "archived": true,
        "staged": true, "lockedout": true, "deprovisioned": true, "deactivated": true, "provisioned": false,
        "pendinguseraction": false, "recovery": false, "passwordreset": false, "passwordexpired": false,
    ]
    private static let totals: Set = ["total", "totals", "subtotal", "grandtotal", "sum", "summe", "gesamt", "count"]
    private static let identifiers: [ImportColumn] = [.username, .email, .emailAsUsername, .externalID]

    /// Nothing here is empty.
    private(set) var values: [ImportColumn: String] = [:]
    /// Nil when the line does not speak of groups.
    private var groups: [String]?
    private var attributes = JSON.Object()
    private var isClosed = false
    /// From a JSON object's list.
    var credentials: [ImportRow] = []
    /// Whether it is a fault not to tell if the user is disabled.
    private let mustSayState: Bool
    private let isFromVendor: Bool

    init(of columns: ColumnMap) {
        mustSayState = columns.expectsState
        isFromVendor = columns.vendor != nil
    }

    var isServiceAccount: Bool { values[.serviceAccount] != nil }

    /// Whether this is what a spreadsheet puts under a table.
    var isTotal: Bool {
        email?.utf8.contains(UInt8(ascii: "@")) != true && Self.totals.contains(ImportColumn.folded(username ?? ""))
    }

    private var username: String? { values[.username] ?? values[.emailAsUsername] ?? values[.phoneAsUsername] }
    private var email: String? { values[.email] ?? values[.emailAsUsername] }

    private var displayName: String? {
        let parts = [values[.givenName], values[.familyName]].compactMap { $0 }
        return values[.displayName] ?? (parts.isEmpty ? nil : parts.joined(separator: " "))
    }

    mutating func set(_ column: ImportColumn, to text: String) throws {
        let value = CellText.trimmed(text)
        guard column != .groups else { return try setGroups(Self.list(in: value)) }
        guard !value.isEmpty else { return }
        if column == .closed {
            if Self.truths[value.asciiLowercased] != false, value.asciiLowercased != "active" { isClosed = true }
        } else if values.updateValue(value, forKey: column) != nil {
            throw MalformedInput("\(column.rawValue) is given twice")
        }
    }

    mutating func setGroups(_ names: [String]) throws {
        guard groups == nil else { throw MalformedInput("groups is given twice") }
        let trimmed = names.map(CellText.trimmed).filter { !$0.isEmpty }
        // It would look like the group that a client allows, and be another.
        if let name = trimmed.first(where: CellText.hasInvisible) {
            throw MalformedInput(
                "the group \"\(name.printable(limit: 40))\" has an invisible character or a special space")
        }
        groups = trimmed
    }

    mutating func setAttribute(_ name: String, to value: JSON) throws {
        guard attributes.members.count < 1000 else { throw MalformedInput("the line has over 1000 attributes") }
        guard attributes[name] == nil else {
            throw MalformedInput("the attribute \(name.printable(limit: 40)) is given twice")
        }
        attributes[name] = value
    }

    func entry(line: Int) throws -> JSON.Object {
        guard let username else { throw MalformedInput("the username is missing") }
        try checkIdentifiers()
        let credentials = try credentialEntries()
        // A vendor's word is about the address that it has, and not about one that Latchkey may have.
        let isEmailVerified = try isFromVendor && email == nil ? nil : truth(.emailVerified)
        return JSON.Object([
            "line": line, "username": username, "display_name": displayName, "email": email,
            "email_verified": isEmailVerified, "external_id": values[.externalID],
            "disabled": try isDisabled(), "groups": groups, "attributes": attributes.members.isEmpty ? nil : attributes,
            "credentials": credentials.isEmpty ? nil : credentials,
        ])
    }

    func truth(_ column: ImportColumn) throws -> Bool? {
        try values[column].map { text in
            let word = CellText.wholeNumber(withPoint: text) ?? text.asciiLowercased
            guard let truth = Self.truths[word] else { throw fault(column, "must be true or false") }
            return truth
        }
    }

    func fault(_ column: ImportColumn, _ problem: String) -> MalformedInput {
        MalformedInput("\(column.rawValue) \"\(values[column]?.printable(limit: 40) ?? "")\" \(problem)")
    }

    /// A damaged identifier would never match the right one, or would match another damaged one.
    private func checkIdentifiers() throws {
        for column in Self.identifiers {
            guard let text = values[column] else { continue }
            guard !CellText.isRounded(text) else {
                throw fault(column, "was rounded by a spreadsheet; export the column as text")
            }
            guard !CellText.hasInvisible(text) else {
                throw fault(column, "has an invisible character or a special space")
            }
            guard column == .username || !(CellText.isPlaceholder(text) || CellText.isFormulaError(text)) else {
                throw fault(column, "stands for a missing value; give the value, or leave it out")
            }
            guard CellText.wholeNumber(withPoint: text) == nil else {
                throw fault(column, "was made a decimal number by a spreadsheet; export the column as text")
            }
        }
    }

    private func isDisabled() throws -> Bool? {
        let byStatus = try values[.status].map { status in
            guard let isDisabled = Self.disabledByStatus[ImportColumn.folded(status)] else {
                throw fault(.status, "must be active or disabled; use --ignore if the column means something else")
            }
            return isDisabled
        }
        let answers = Set(try [truth(.disabled), truth(.enabled).map(!), byStatus].compactMap { $0 })
        if isClosed { return true }
        guard answers.count <= 1 else {
            throw MalformedInput("the line says both that the user is disabled and that they are not")
        }
        guard !answers.isEmpty || !mustSayState else {
            throw MalformedInput("the line does not say whether the user is disabled")
        }
        return answers.first
    }

    /// A list in JSON, or names with semicolons, bars or bare commas between them.
    private static func list(in text: String) throws -> [String] {
        if text.hasPrefix("[") {
            guard let list = try? JSON(bytes: text.bytes), let names = JSON.Shape.strings.read(list) else {
                throw MalformedInput("groups must be names with semicolons between them, or a list in JSON")
            }
            return names
        }
        if let separator = ";|\n".unicodeScalars.first(where: text.unicodeScalars.contains) {
            return text.split(atByte: separator)
        }
        // Splitting "Sales, EMEA" or "CN=Sales,OU=EMEA" would put the user in groups that nobody meant.
        let names = text.split(atByte: ",")
        guard names.count <= 1 || !names.contains(where: { $0.hasPrefix(" ") || $0.contains("=") }) else {
            throw MalformedInput(
                "groups \"\(text.printable(limit: 40))\" may be one name or several; end each name with a semicolon")
        }
        return names
    }
}
