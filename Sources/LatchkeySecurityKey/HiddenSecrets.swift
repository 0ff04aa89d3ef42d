// `print`, `dump` and a debugger's summary go through the mirror, so these show no secret.

extension SecurityKey: CustomReflectable {
    public var customMirror: Mirror { Mirror(self, children: ["state": state, "info": info]) }
}

extension SecurityKey.NewCredential: CustomReflectable {
    public var customMirror: Mirror { Mirror(self, children: ["id": id]) }
}

extension SecurityKey.Assertion: CustomReflectable {
    public var customMirror: Mirror { Mirror(self, children: ["credentialID": credentialID]) }
}

extension SecurityKey.StoredCredential: CustomReflectable {
    public var customMirror: Mirror { Mirror(self, children: ["id": id, "rpID": rpID, "user": user]) }
}
