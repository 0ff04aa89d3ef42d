import LatchkeyCoding
import LatchkeyCore

/// A setting is unknown or wrong. The message names it, and says how to mend it.
package struct SettingsError: Error, CustomStringConvertible {
    package let description: String

    package init(_ description: String) {
        self.description = description
    }
}

/// Reads one object of the settings, and remembers which names were asked for, so that any other is reported.
///
/// The setting `a.b` is overridden by the variable `LATCHKEY_A_B`. Settings inside a list have no variables.
package final class SettingsReader {
    private let object: JSON.Object
    private let path: [String]
    private let variables: [String: String]
    /// Where the settings file is. Paths in it are relative to here.
    private let folder: String?
    private var known: [String] = []

    package init(_ object: JSON.Object, path: [String] = [], variables: [String: String], folder: String?) {
        self.object = object
        self.path = path
        self.variables = variables
        self.folder = folder
    }

    package func optional<Value>(_ name: String, _ shape: JSON.Shape<Value>) throws -> Value? {
        known.append(name)
        if let text = variable(for: name) {
            guard let value = shape.read(.string(text)) ?? (try? JSON(parsingRelaxed: text)).flatMap(shape.read) else {
                throw SettingsError("\(variableName(for: name)) must be \(shape.name)")
            }
            return value
        }
        guard let member = object[name], member != .null else { return nil }
        guard let value = shape.read(member) else { throw error(name, "must be \(shape.name)") }
        return value
    }

    package func require<Value>(_ name: String, _ shape: JSON.Shape<Value>) throws -> Value {
        if let value = try optional(name, shape) { return value }
        let misspelt = object.members.first { !known.contains($0.name) && Self.isNear($0.name, name) }
        throw error(name, "is missing" + (misspelt.map { "; is \"\($0.name)\" meant to be it?" } ?? "; add it"))
    }

    package func number(_ name: String, in range: ClosedRange<Int64>) throws -> Int64? {
        let shape = JSON.Shape<Int64>("a whole number from \(range.lowerBound) to \(range.upperBound)") { json in
            json.integer.flatMap { range.contains($0) ? $0 : nil }
        }
        return try optional(name, shape)
    }

    package func choice(_ name: String, of choices: [String]) throws -> String? {
        try optional(name, .choice(of: choices))
    }

    /// A string as `read` takes it. What `read` throws is reported under the setting's name.
    package func parsed<Value>(_ name: String, _ read: (String) throws -> Value) throws -> Value? {
        try optional(name, .string).map { text in try checking(name) { try read(text) } }
    }

    package func parsedList<Value>(_ name: String, _ read: (String) throws -> Value) throws -> [Value] {
        try (optional(name, .strings) ?? []).map { text in
            try checking(name, item: text) { try read(text) }
        }
    }

    /// A path, as `read` takes it once it has been made relative to the settings file.
    package func file<Value>(_ name: String, _ read: (String) throws -> Value) throws -> Value? {
        try parsed(name) { try read(resolve($0, of: name)) }
    }

    package func files<Value>(_ name: String, _ read: (String) throws -> Value) throws -> [Value] {
        try parsedList(name) { try read(resolve($0, of: name)) }
    }

    package func resolve(_ path: String, of name: String) -> String {
        guard let folder, variable(for: name) == nil, !path.hasPrefix("/") else { return path }
        return folder + "/" + path
    }

    /// An object that may be left out, and is then read as empty.
    package func section<Value>(_ name: String, _ read: (SettingsReader) throws -> Value) throws -> Value {
        let inner = try optional(name, .object) ?? JSON.Object()
        return try SettingsReader(inner, path: path + [name], variables: variables, folder: folder).read(with: read)
    }

    /// A list of objects. A lone object counts as a list of one.
    package func sections<Value>(_ name: String, _ read: (SettingsReader) throws -> Value) throws -> [Value] {
        let shape = JSON.Shape<[JSON.Object]>("an object or a list of objects") { json in
            json.object.map { [$0] } ?? JSON.Shape.list(of: .object).read(json)
        }
        return try (optional(name, shape) ?? []).enumerated().map { index, item in
            try SettingsReader(item, path: path + ["\(name)[\(index)]"], variables: [:], folder: folder).read(
                with: read)
        }
    }

    package func read<Value>(with read: (SettingsReader) throws -> Value) throws -> Value {
        let value = try read(self)
        guard let unknown = object.members.first(where: { !known.containsSameBytes(as: $0.name) })?.name else {
            return value
        }
        // The manual names a nested setting as a.b.
        if case (let outer, let inner?) = unknown.cut(atByte: "."), known.containsSameBytes(as: outer) {
            throw error(unknown, "must be nested; write it as \"\(outer)\": {\"\(inner)\": ...}")
        }
        let near = known.first { Self.isNear(unknown, $0) }
        throw error(
            unknown,
            "is not known; " + (near.map { "did you mean \($0)?" } ?? "use one of \(known.joined(separator: ", "))"))
    }

    package func error(_ name: String, _ problem: String) -> SettingsError {
        SettingsError("the setting \((path + [name]).joined(separator: ".")) \(problem)")
    }

    package func checking<Value>(_ name: String, item: String? = nil, _ body: () throws -> Value) throws -> Value {
        do {
            return try body()
        } catch let cause where !(cause is SettingsError) {
            let advice = cause is SystemFailure ? ". Correct the path, or put a file there that this user may read" : ""
            throw error(name, "is wrong\(item.map { " at \"\($0)\"" } ?? ""): \(cause)\(advice)")
        }
    }

    private func variableName(for name: String) -> String {
        (["latchkey"] + path + [name]).joined(separator: "_").uppercased()
    }

    /// By itself, for a secret that may not stand in the file.
    package func variable(for name: String) -> String? { variables[variableName(for: name)] }

    /// Alike but for case, punctuation, or a slip of a letter or two.
    private static func isNear(_ written: String, _ name: String) -> Bool {
        let letters = [written, name].map { $0.asciiLowercased.bytes.filter(\.isASCIILetter).prefix(60) }
        return letters[0].difference(from: letters[1]).count <= 2
    }
}

extension JSON.Shape<String> {
    package static func choice(of choices: [String]) -> Self {
        Self("one of " + choices.joined(separator: ", ")) { json in
            choices.first { $0.isSameBytes(as: json.string ?? "") }
        }
    }
}
