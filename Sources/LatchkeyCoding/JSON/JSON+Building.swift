/// A value that can stand in `JSON.Object([...])`.
package protocol JSONRepresentable {
    var json: JSON { get }
}

extension JSON.Object {
    /// Builds an object from distinct names, and leaves out the members whose value is nil.
    ///
    ///     JSON.Object(["sub": user.id, "email": user.email, "cnf": JSON.Object(["jkt": thumbprint])])
    package init(_ pairs: KeyValuePairs<String, (any JSONRepresentable)?>) {
        members.reserveCapacity(pairs.count)
        for case (let name, let value?) in pairs {
            // The names are written in the source, so only a debug build pays for the search.
            assert(self[name] == nil, "a name is given twice")
            members.append((name, value.json))
        }
    }

    /// This object with the members of another added, or replaced.
    package consuming func merging(_ other: JSON.Object) -> JSON.Object {
        members.reserveCapacity(members.count + other.members.count)
        let places = members.count > 32 ? placesByName : nil
        for member in other.members {
            if let index = places == nil ? index(of: member.name) : places?[member.name.bytes] {
                members[index] = member
            } else {
                members.append(member)
            }
        }
        return self
    }
}

extension JSON: JSONRepresentable {
    package var json: JSON { self }
}

extension JSON.Object: JSONRepresentable {
    package var json: JSON { .object(self) }
}

extension String: JSONRepresentable {
    package var json: JSON { .string(self) }
}

extension Bool: JSONRepresentable {
    package var json: JSON { .bool(self) }
}

extension Int: JSONRepresentable {
    package var json: JSON { .integer(Int64(self)) }
}

extension Int64: JSONRepresentable {
    package var json: JSON { .integer(self) }
}

extension Array: JSONRepresentable where Element: JSONRepresentable {
    package var json: JSON {
        var items: [JSON] = []
        items.reserveCapacity(count)
        for index in 0..<count { items.append(self[index].json) }
        return .array(items)
    }
}
