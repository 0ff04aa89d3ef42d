// swift-tools-version:6.0
import PackageDescription

let package = Package(
    name: "Tour",
    platforms: [.macOS(.v13)],
    dependencies: [.package(name: "Latchkey", path: "../..")],
    targets: [
        .executableTarget(
            name: "Tour",
            dependencies: [
                .product(name: "LatchkeyKit", package: "Latchkey"),
                .product(name: "LatchkeyTesting", package: "Latchkey"),
            ])
    ]
)
