import LatchkeyCoding
import LatchkeyCore

extension [Scope] {
    package init(spaceSeparated text: String) {
        self = text.split(atByte: " ").map(Scope.init(rawValue:))
    }

    package var spaceSeparated: String { map(\.rawValue).joined(separator: " ") }
}
