// swift-tools-version:6.0
import PackageDescription

// Builds what an iOS app links, on Linux, against small stand-ins for Apple's frameworks. The Latchkey targets are
// links to the real sources. It is a package of its own because `canImport` sees every module of a build.

let frameworks: KeyValuePairs<String, [Target.Dependency]> = [
    "CryptoKit": ["ReferenceCrypto", "Security", "LocalAuthentication"], "CommonCrypto": ["ReferenceCrypto"],
    "Security": ["ReferenceCrypto"], "CFNetwork": ["Security"], "WebKit": ["Security"], "UIKit": [],
    "AuthenticationServices": ["UIKit"], "LocalAuthentication": [], "DeviceCheck": [], "CoreNFC": [],
    "CryptoTokenKit": [], "ExternalAccessory": [], "Compression": [], "UserNotifications": [], "Combine": [],
]
/// Swift Testing would look for its own additions to the real UIKit.
let noOverlays = [SwiftSetting.unsafeFlags(["-Xfrontend", "-disable-cross-import-overlays"])]
let openSSLFiles = ["", "+Ciphers", "+Key"].map { "Backend/OpenSSL\($0).swift" }
let appleFiles = ["", "+Ciphers", "+Key", "+KeyEncoding"].map { "Backend/Apple\($0).swift" }

let package = Package(
    name: "Latchkey",
    targets: frameworks.map { .target(name: $0, dependencies: $1 + ["StandInSupport"]) } + [
        .target(name: "StandInSupport", dependencies: ["LatchkeyCoding"]),
        .systemLibrary(name: "COpenSSL", pkgConfig: "libcrypto"),
        // The stand-ins do their arithmetic with the OpenSSL backend.
        .target(name: "ReferenceCrypto", dependencies: ["LatchkeyCoding", "COpenSSL"], exclude: appleFiles),

        .target(name: "LatchkeyCoding"),
        .target(name: "LatchkeyCrypto", dependencies: ["CryptoKit", "CommonCrypto"], exclude: openSSLFiles),
        .target(name: "LatchkeyCore", dependencies: ["LatchkeyCrypto"]),
        .target(name: "LatchkeyHTTPClient", dependencies: ["LatchkeyCore", "CFNetwork"]),
        .target(name: "LatchkeyUAF", dependencies: ["LatchkeyCore"], resources: [.embedInCode("DOM/fido-uaf.js")]),
        .target(name: "LatchkeySecurityKey", dependencies: ["LatchkeyCore", "Compression"]),
        .target(name: "LatchkeyKit", dependencies: ["LatchkeyHTTPClient", "LatchkeyUAF"]),
        .target(
            name: "LatchkeyApple",
            dependencies: ["LatchkeyKit", "LatchkeySecurityKey"] + frameworks.map { .target(name: $0.key) },
            exclude: ["PrivacyInfo.xcprivacy"]),

        // An app sees only what is public.
        .target(name: "Sample", dependencies: ["LatchkeyApple"], packageAccess: false),
        .target(name: "TestSupport", dependencies: ["LatchkeyCore"]),
        .testTarget(
            name: "LatchkeyContractTests", dependencies: ["LatchkeyApple", "TestSupport"], swiftSettings: noOverlays),
        .testTarget(name: "AdapterTests", dependencies: ["Sample", "TestSupport"], swiftSettings: noOverlays),
    ]
)
