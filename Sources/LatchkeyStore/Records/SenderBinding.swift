import LatchkeyCoding

/// Who alone may use a code, a grant, a key or a ceremony's state. Each part that is set must be proved again.
package struct SenderBinding: Sendable, Equatable {
    package let clientID: String
    /// The thumbprint of a DPoP key.
    package var keyThumbprint: String?
    /// An attested app instance.
    package var instanceID: String?
    /// The thumbprint of the key that the instance's client attestation names.
    package var instanceKey: String?

    package init(clientID: String, keyThumbprint: String? = nil, instanceID: String? = nil) {
        self.clientID = clientID
        self.keyThumbprint = keyThumbprint
        self.instanceID = instanceID
    }

    /// Reads it from the object of whatever is bound. `keyMember` is that format's name for the DPoP key.
    package init(json: JSON.Object, keyMember: String = "dpop_jkt") throws {
        clientID = try json.require("client_id", .string)
        keyThumbprint = try json.optional(keyMember, .string)
        instanceID = try json.optional("instance", .string)
    }

    /// The members for the object of whatever is bound. Only a grant has `instanceKey`, in a column.
    package func members(keyMember: String = "dpop_jkt") -> JSON.Object {
        JSON.Object(["client_id": clientID, keyMember: keyThumbprint, "instance": instanceID])
    }
}
