import LatchkeyCoding

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// Decodes `text` as an app would, and encodes the value again. The two are equal when no member is lost or renamed.
package func recoded(_ text: String, as type: (some Codable).Type) throws -> JSON {
    try JSON(parsing: JSONEncoder().encode(JSONDecoder().decode(type, from: Data(text.utf8))))
}
