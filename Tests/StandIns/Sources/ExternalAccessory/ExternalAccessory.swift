@_exported import StandInSupport

/// No accessory is ever plugged in.
public final class EAAccessoryManager {
    public static func shared() -> EAAccessoryManager { EAAccessoryManager() }

    public var connectedAccessories: [EAAccessory] { [] }
}

public final class EAAccessory {
    public let protocolStrings: [String] = []
    public let isConnected = false
}

public final class EASession {
    public let accessory: EAAccessory?
    public let inputStream: InputStream? = nil
    public let outputStream: OutputStream? = nil

    public init?(accessory: EAAccessory, forProtocol protocolString: String) { self.accessory = accessory }
}
