import LatchkeyKit
import LatchkeyUAF

#if canImport(CryptoKit) && canImport(LocalAuthentication)
    import Foundation

    extension DeviceKey {
        /// A key in the Secure Enclave, unlocked by Face ID or Touch ID. Where the client has software keys, as in the
        /// Simulator, so does this.
        public static func secureEnclave(
            reason: String = UserMessage.confirmIdentity.text(), prompts: UAFPrompts = UAFPrompts()
        ) -> DeviceKey {
            DeviceKey(prompts: prompts) { storage in
                let biometrics = Biometrics(reason: reason)
                guard storage.keys.isHardwareBacked else {
                    return [PlatformAuthenticator(verifier: biometrics, keys: storage.keys, store: storage.store)]
                }
                let enclave = EnclaveBiometrics(
                    verifier: biometrics, keys: biometrics.keys(in: storage.store), store: storage.store,
                    systemVersion: Int64(ProcessInfo.processInfo.operatingSystemVersion.majorVersion))
                return [PlatformAuthenticator(verifier: enclave, keys: enclave, store: storage.store)]
            }
        }
    }
#endif
