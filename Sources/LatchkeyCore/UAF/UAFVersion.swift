import LatchkeyCoding

/// A version of the UAF protocol, or of a client.
public struct UAFVersion: Sendable, Hashable, Comparable, CustomStringConvertible {
    public let major: UInt16
    public let minor: UInt16

    public init(_ major: UInt16, _ minor: UInt16) {
        self.major = major
        self.minor = minor
    }

    /// The protocol versions that Latchkey speaks, best first.
    package static let supported = [UAFVersion(1, 2), UAFVersion(1, 1), UAFVersion(1, 0)]

    public var description: String { "\(major).\(minor)" }

    public static func < (left: Self, right: Self) -> Bool { (left.major, left.minor) < (right.major, right.minor) }
}

extension UAFVersion: JSONRepresentable {
    package init(json: JSON.Object) throws {
        try self.init(json.require("major", .unsignedNumber), json.require("minor", .unsignedNumber))
    }

    package var json: JSON { JSON.Object(["major": Int(major), "minor": Int(minor)]).json }

    /// The element of a message that has the best of the `known` versions. Nil when it has none of them.
    package static func bestElement(of elements: [JSON], known: [UAFVersion]) throws -> JSON.Object? {
        guard (1...16).contains(elements.count) else { throw MalformedInput("a UAF message has 1 to 16 elements") }
        var byVersion: [UAFVersion: JSON.Object] = [:]
        for element in try elements.map({ try $0.requireObject("each element of a UAF message") }) {
            let version = try UAFVersion(json: element.require("header", .object).require("upv", .object))
            guard byVersion.updateValue(element, forKey: version) == nil else {
                throw MalformedInput("the UAF message has two elements of version \(version)")
            }
        }
        return known.sorted(by: >).firstResult { byVersion[$0] }
    }
}
