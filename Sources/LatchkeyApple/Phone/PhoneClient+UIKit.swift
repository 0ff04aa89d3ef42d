import LatchkeyKit

#if canImport(UIKit) && canImport(LocalAuthentication)
    import UIKit

    extension PhoneClient {
        /// A phone that reports its vendor identifier, and goes by the name of its model until the user renames it.
        @MainActor
        public static func thisDevice(_ client: LatchkeyClient, key: DeviceKey = .secureEnclave()) -> PhoneClient {
            let device = UIDevice.current
            return PhoneClient(client, key: key, name: device.model, reportedID: device.identifierForVendor?.uuidString)
        }
    }
#endif
