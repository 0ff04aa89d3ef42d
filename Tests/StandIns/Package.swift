// swift-tools-version:6.0
import PackageDescription

// Builds what an iOS app links, on Linux, against small stand-ins for Apple's frameworks. The Latchkey targets are
// links to the real sources. It is a package of its own because `canImport` sees every module of a build.

let frameworks: KeyValuePairs<String, [String]> = [
    "CryptoKit": ["ReferenceCrypto", "Security", "LocalAuthentication"], "CommonCrypto": ["ReferenceCrypto"],
    "Security": ["ReferenceCrypto"], "CFNetwork": ["Security"], "WebKit": ["Security"], "UIKit": [],
    "AppKit": [],
    "AuthenticationServices": ["UIKit", "AppKit", "CryptoKit"], "LocalAuthentication": [], "DeviceCheck": [],
    "CoreNFC": [],
    "CryptoTokenKit": [], "ExternalAccessory": [], "Compression": [], "UserNotifications": [], "Combine": [],
    "SwiftUI": ["Combine", "UIKit"], "Vision": [], "VisionKit": ["Vision", "UIKit"], "AVFoundation": [],
]
/// The tests run as on iOS. Scripts/apple_check.py also asks what a Mac has.
let absent = Context.environment["LATCHKEY_PLATFORM"] == "macOS" ? ["UIKit", "CoreNFC"] : ["AppKit"]

func present(_ names: [String]) -> [Target.Dependency] {
    names.filter { !absent.contains($0) }.map { .target(name: $0) }
}

let standIns: [Target] = frameworks.filter { !absent.contains($0.key) }.map {
    .target(name: $0, dependencies: present($1) + ["StandInSupport"])
}
let privacy = ["PrivacyInfo.xcprivacy"]
/// Swift Testing would look for its own additions to the real UIKit.
let noOverlays = [SwiftSetting.unsafeFlags(["-Xfrontend", "-disable-cross-import-overlays"])]
let openSSLFiles = ["", "+Ciphers", "+Contexts", "+Key"].map { "Backend/OpenSSL\($0).swift" }
let appleFiles = ["", "+Ciphers", "+Key", "+KeyEncoding"].map { "Backend/Apple\($0).swift" }

let package = Package(
    name: "Latchkey",
    targets: standIns + [
        .target(name: "StandInSupport", dependencies: ["LatchkeyCoding"]),
        // Other people's packages, for which the manual has recipes.
        .target(name: "Alamofire", dependencies: ["CFNetwork"]),
        .target(name: "HTTPTypes"),
        .target(name: "OpenAPIRuntime", dependencies: ["HTTPTypes", "CFNetwork"]),
        .target(name: "Recipes", dependencies: ["LatchkeyApple", "Alamofire", "OpenAPIRuntime"], packageAccess: false),
        .systemLibrary(name: "COpenSSL", pkgConfig: "libcrypto"),
        // The stand-ins do their arithmetic with the OpenSSL backend.
        .target(name: "ReferenceCrypto", dependencies: ["LatchkeyCoding", "COpenSSL"], exclude: appleFiles),

        .target(name: "LatchkeyCoding"),
        .target(name: "LatchkeyCrypto", dependencies: ["CryptoKit", "CommonCrypto"], exclude: openSSLFiles),
        .target(name: "LatchkeyCore", dependencies: ["LatchkeyCrypto"], exclude: privacy),
        .target(name: "LatchkeyHTTPClient", dependencies: ["LatchkeyCore", "CFNetwork"]),
        .target(name: "LatchkeyUAF", dependencies: ["LatchkeyCore"], resources: [.embedInCode("DOM/fido-uaf.js")]),
        .target(name: "LatchkeySecurityKey", dependencies: ["LatchkeyCore", "Compression"]),
        .target(name: "LatchkeyKit", dependencies: ["LatchkeyHTTPClient", "LatchkeyUAF"], exclude: privacy),
        .target(
            name: "LatchkeyApple",
            dependencies: present([
                "LatchkeyKit", "AuthenticationServices", "DeviceCheck", "UserNotifications", "UIKit", "AppKit",
            ])),
        .target(
            name: "LatchkeyAppleSecurityKey",
            dependencies: present([
                "LatchkeyApple", "LatchkeySecurityKey", "CoreNFC", "CryptoTokenKit", "ExternalAccessory",
            ])),
        .target(name: "LatchkeyWebView", dependencies: ["LatchkeyApple", "WebKit"]),
        .target(name: "LatchkeyModels", dependencies: ["LatchkeyKit", "Combine"]),
        .target(name: "LatchkeyUI", dependencies: ["LatchkeyModels", "SwiftUI", "VisionKit", "AVFoundation"]),
        .target(name: "LatchkeyPreview", dependencies: ["LatchkeyModels"]),

        // An app sees only what is public.
        .target(name: "Sample", dependencies: ["LatchkeyApple", "Combine"], packageAccess: false),
        .target(
            name: "SampleApp", dependencies: ["LatchkeyApple", "LatchkeyUI", "LatchkeyPreview"], packageAccess: false),
        .target(
            name: "GuideApp", dependencies: ["LatchkeyApple", "LatchkeyUI", "LatchkeyPreview"], packageAccess: false),
        .target(name: "TestSupport", dependencies: ["LatchkeyCore"]),
        .testTarget(name: "NetworkingTests", dependencies: ["Recipes"], swiftSettings: noOverlays),
        .testTarget(
            name: "LatchkeyContractTests", dependencies: ["LatchkeyApple", "TestSupport"], swiftSettings: noOverlays),
        .testTarget(
            name: "AdapterTests",
            dependencies: ["Sample", "LatchkeyAppleSecurityKey", "LatchkeyWebView", "TestSupport"],
            swiftSettings: noOverlays),
        .testTarget(
            name: "PartTests", dependencies: ["LatchkeyUI", "LatchkeyPreview", "TestSupport"], swiftSettings: noOverlays
        ),
    ]
)
