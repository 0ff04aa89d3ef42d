import LatchkeyCoding
import LatchkeySupport

/// Users in a table, however a spreadsheet or a database saved it.
struct CSVUsers: UserSource {
    private static let maximumColumnCount = 1000

    private let stream: TextStream
    private let header: CSVHeader
    /// Nil for a column without a header, which had better be empty.
    private let meanings: [ColumnMeaning?]
    private let namedCount: Int
    private var reader: CSVReader
    private(set) var columns: ColumnMap
    private(set) var line = 0

    var remainingCount: Int { reader.remainingCount }

    init(_ bytes: ArraySlice<UInt8>, continuedBy stream: TextStream, columns: ColumnMap) throws {
        guard let header = CSVHeader.find(in: bytes, columns: columns), header.namesUsers else {
            throw UserFileError(
                "no header row names a username column; add one, such as username,display_name,email, "
                    + "or give --column HEADER=username")
        }
        if let line = header.rivalLine {
            throw UserFileError("line \(line) and a later one are both headers; import the two parts one by one")
        }
        guard header.names.count <= Self.maximumColumnCount else {
            throw UserFileError("it has over \(Self.maximumColumnCount) columns")
        }
        var columns = header.columns
        let names = header.names.enumerated().map { $1.isEmpty ? Self.name(ofUnnamed: $0) : $1 }
        let isNamed = zip(header.names, names).map { !$0.isEmpty || columns.meaning(of: $1) != nil }
        let named = zip(names, isNamed).filter(\.1).map(\.0)
        try Self.refuseTwins(zip(named, try columns.meanings(of: named)))
        try columns.requireChosenColumns()
        try columns.requireState(among: named)
        meanings = zip(names, isNamed).map { $1 ? columns.meaning(of: $0) : nil }
        namedCount = named.count
        reader = header.reader
        self.stream = stream
        self.header = header
        self.columns = columns
    }

    mutating func next() throws -> ImportRow? {
        while true {
            try reader.topUp(from: stream)
            line = reader.line
            guard let cells = try reader.next()?.map(CellText.trimmed) else { return nil }
            // Files that were joined repeat their header.
            let isHeader = cells == header.names && header.knownCount > 1
            if !isHeader, !TableDecoration.isAll(of: cells) { return try row(cells) }
        }
    }

    private func row(_ cells: [String]) throws -> ImportRow {
        try checkLength(of: cells)
        var row = ImportRow(of: columns)
        for (index, meaning) in meanings.enumerated() {
            let cell = index < cells.count ? cells[index] : ""
            switch meaning {
            case .field(let column): try row.set(column, to: value(in: cell, at: index))
            case .attribute(let name):
                let text = try value(in: cell, at: index)
                if !text.isEmpty { try row.setAttribute(name, to: .string(text)) }
            case .nothing: continue
            case nil: try checkUnnamed(cell, at: index)
            }
        }
        guard !row.isTotal else {
            throw MalformedInput("the line looks like a total; remove it, or add such a user with 'latchkey user add'")
        }
        return row
    }

    /// A cell too many, even an empty one, may mean that a delimiter inside a value has moved the others along.
    ///
    /// Some programs leave out empty cells at the end. But a line of one cell is more likely a note, and one that ends
    /// before a column that could shut its user out may have been cut off.
    private func checkLength(of cells: [String]) throws {
        let counts = "the line has \(cells.count) \(cells.count == 1 ? "cell" : "cells") and the header"
        guard cells.count <= meanings.count else {
            throw MalformedInput("\(counts) \(meanings.count); put quotes around a value that holds the delimiter")
        }
        guard cells.count > 1 || namedCount == 1 else {
            throw MalformedInput("\(counts) \(namedCount); remove it if it is not a user")
        }
        let missing = meanings.dropFirst(cells.count)
        guard !(ImportColumn.ofState + [.closed]).contains(where: { missing.contains(.field($0)) }) else {
            throw MalformedInput("\(counts) \(namedCount), so it does not say whether the user is disabled")
        }
        guard !missing.contains(.field(.groups)) else {
            throw MalformedInput("\(counts) \(namedCount), so it does not say which groups the user is in")
        }
    }

    private func value(in cell: String, at index: Int) throws -> String {
        var name: String { header.names[index].printable(limit: 60) }
        guard !CellText.isFormulaError(cell) else {
            throw MalformedInput("\(name) \"\(cell.printable(limit: 40))\" is a spreadsheet's error, and no value")
        }
        guard !CellText.isPlaceholder(cell) else {
            guard meanings[index] == .field(.username) else { return "" }
            throw MalformedInput(
                "\(name) \"\(cell)\" may stand for a missing value; remove the line, "
                    + "or add such a user with 'latchkey user add'")
        }
        guard columns.vendor?.marksText == true else { return CSV.unguarded(cell) }
        return cell.unicodeScalars.first == "'" ? String(cell.unicodeScalars.dropFirst()) : cell
    }

    /// Data frames number their rows in a first column that has no header.
    private func checkUnnamed(_ cell: String, at index: Int) throws {
        if cell.isEmpty || (index == 0 && cell.utf8.allSatisfy(\.isASCIIDigit)) { return }
        throw MalformedInput(
            "\(Self.name(ofUnnamed: index)) has a value and no header; put quotes around a value that holds the "
                + "delimiter, or give --ignore '\(Self.name(ofUnnamed: index))'")
    }

    private static func name(ofUnnamed index: Int) -> String { "column \(index + 1)" }

    private static func refuseTwins(_ columns: some Sequence<(String, ColumnMeaning)>) throws {
        var headers: [String: String] = [:]
        for (header, meaning) in columns {
            guard let name = meaning.exclusiveName, let other = headers.updateValue(header, forKey: name) else {
                continue
            }
            throw UserFileError(
                "the columns \"\(other.printable(limit: 60))\" and \"\(header.printable(limit: 60))\" both mean "
                    + "\(name.printable(limit: 60)); remove one, or leave it out with --ignore")
        }
    }
}
