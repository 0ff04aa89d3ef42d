import LatchkeyCoding

/// Reads one user's JSON object. A member of a nested object is a column with a name such as `profile.login`.
struct JSONUserReader {
    private typealias Member = (header: String, value: JSON)

    private static let maximumDepth = 3
    private static let maximumHeaderByteCount = 256
    /// What other servers keep about a passkey, and Latchkey does not need.
    private static let harmlessInCredential: Set = ["type", "transports", "aaguid", "createdat", "lastusedat"]
    /// Our own format has no vendor, and looking for one on each line would be slow.
    private static let usersSearchedForVendor = 100

    private(set) var columns: ColumnMap
    private var userCount = 0

    init(columns: ColumnMap) {
        self.columns = columns
    }

    mutating func row(_ object: JSON.Object) throws -> ImportRow {
        guard object["realm"] == nil || object["username"] != nil else {
            throw UserFileError(
                "it is a Keycloak realm without its users, or several realms; "
                    + "use 'kc.sh export --realm NAME --file FILE'")
        }
        var members = try flattened(object, under: "", depth: 1)
        try noteVendor(of: members)
        var row = ImportRow(of: columns)
        let list = members.firstIndex { isCredentialList($0.header) }.map { members.remove(at: $0) }
        // Null tells nothing, so its member need not be understood.
        members.removeAll { $0.value == .null && columns.meaning(of: $0.header) == nil }
        for (member, meaning) in zip(members, try columns.meanings(of: members.map(\.header))) {
            try store(member.value, as: meaning, in: &row)
        }
        if let list, list.value != .null {
            let shape = JSON.Shape.list(of: .object)
            guard let items = shape.read(list.value) else { throw MalformedInput("credentials must be \(shape.name)") }
            row.credentials = try items.compactMap { try credential($0) }
        }
        return row
    }

    private func isCredentialList(_ header: String) -> Bool {
        header.asciiLowercased == "credentials" && columns.meaning(of: header) == nil
    }

    private mutating func noteVendor(of members: [Member]) throws {
        userCount += 1
        guard columns.vendor == nil, userCount <= Self.usersSearchedForVendor else { return }
        columns.recogniseVendor(in: members.map { ($0.header, $0.value.string ?? "") })
        if columns.vendor?.omitsStateOfEnabled == false { try columns.requireState(among: members.map(\.header)) }
    }

    private func flattened(_ object: JSON.Object, under prefix: String, depth: Int) throws -> [Member] {
        var members: [Member] = []
        for (name, value) in object.members {
            let header = prefix + name
            guard header.utf8.count <= Self.maximumHeaderByteCount else {
                throw MalformedInput("a member's name has over \(Self.maximumHeaderByteCount) bytes")
            }
            if let inner = value.object, depth < Self.maximumDepth, !isAttribute(header) {
                members += try flattened(inner, under: header + ".", depth: depth + 1)
            } else {
                members.append((header, value))
            }
        }
        return members
    }

    private func isAttribute(_ header: String) -> Bool {
        if case .attribute = columns.meaning(of: header) { true } else { false }
    }

    private func store(_ value: JSON, as meaning: ColumnMeaning, in row: inout ImportRow) throws {
        guard value != .null else { return }
        let hasPathsAndLists = columns.vendor?.hasPathsAndLists == true
        // One of Keycloak's attributes may have been chosen for a field too.
        let single = hasPathsAndLists && value.array?.count == 1 ? value.array?.first ?? value : value
        switch meaning {
        case .nothing: return
        case .attribute(let name): try row.setAttribute(name, to: single)
        case .field(.groups) where value.array != nil:
            guard let names = JSON.Shape.strings.read(value) else {
                throw MalformedInput("groups must be a list of names")
            }
            try row.setGroups(names.map { hasPathsAndLists && $0.hasPrefix("/") ? String($0.dropFirst()) : $0 })
        case .field(let column): try row.set(column, to: Self.text(single, for: column))
        }
    }

    /// Nil for what is no passkey in our form, such as Keycloak's passwords and one-time codes.
    private mutating func credential(_ object: JSON.Object) throws -> ImportRow? {
        let members = object.members.filter { $0.value != .null }
        let known = members.map { ImportColumn(header: $0.name, inCredential: true) }
        if let type = object["type"]?.string, type != "public-key", !known.contains(.publicKey) {
            columns.noteIgnored("credentials of the type \(type.printable(limit: 40))")
            return nil
        }
        var row = ImportRow(of: columns)
        for (member, column) in zip(members, known) {
            let header = "credentials." + member.name
            if let column {
                try row.set(column, to: Self.text(member.value, for: column))
            } else if Self.harmlessInCredential.contains(ImportColumn.folded(member.name))
                || columns.meaning(of: header) == .nothing
            {
                columns.noteIgnored(header)
            } else {
                throw UserFileError(unknownColumns: [header])
            }
        }
        return row
    }

    private static func text(_ value: JSON, for column: ImportColumn) throws -> String {
        guard let text = value.string ?? value.bool.map(String.init) ?? exactNumber(value) else {
            throw MalformedInput("\(column.rawValue) must be a string, a whole number, true or false")
        }
        return text
    }

    /// A large number that was read as a fraction has lost digits.
    private static func exactNumber(_ value: JSON) -> String? {
        if case .real(let number) = value, number.magnitude >= 1e15 { return nil }
        return value.integer.map(String.init)
    }
}
