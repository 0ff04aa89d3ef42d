// swift-tools-version:6.0
import PackageDescription

let package = Package(
    name: "Orders",
    platforms: [.macOS(.v13)],
    dependencies: [.package(name: "Latchkey", path: "../..")],
    targets: [
        .executableTarget(name: "orders", dependencies: [.product(name: "LatchkeyKit", package: "Latchkey")])
    ]
)
