// The address and the push key are stored encrypted, under a key of each device's own.
extension Phone {
    mutating func setPush(_ address: PushAddress?, tagger: Tagger) throws {
        pushService = address?.service.rawValue
        encryptedPush = try address.map { try AES.GCM.seal($0.json.serialized, key: storageKey(tagger)) }
    }

    func push(tagger: Tagger) throws -> PushAddress? {
        try encryptedPush.map { try PushAddress(json: JSON.Object(parsing: AES.GCM.open($0, key: storageKey(tagger)))) }
    }

    private func storageKey(_ tagger: Tagger) -> [UInt8] { tagger.tag("push address", deviceID) }
}
