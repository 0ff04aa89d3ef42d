# XcodeGen makes the Xcode project from this: run `xcodegen` here.
name: LatchkeySample
options:
  deploymentTarget: { iOS: "16.0" }
packages:
  Latchkey: { path: ../.. }
settings:
  SWIFT_VERSION: "6.0"
targets:
  Sample:
    type: application
    platform: iOS
    scheme: {}
    sources: [App, Shared]
    dependencies:
      - { package: Latchkey, product: LatchkeyApple }
      - { target: Notifications }
    settings:
      PRODUCT_BUNDLE_IDENTIFIER: dev.latchkey.sample
    info:
      path: .generated/App.plist
      properties:
        CFBundleDisplayName: Latchkey
        UILaunchScreen: {}
        NSCameraUsageDescription: To scan a QR code that enrols this phone or signs you in.
        NSFaceIDUsageDescription: To confirm that it is you who signs in or approves.
        NSAppTransportSecurity: { NSAllowsLocalNetworking: true }
    entitlements:
      path: .generated/App.entitlements
      properties:
        aps-environment: development
        com.apple.developer.devicecheck.appattest-environment: development
        keychain-access-groups: ["$(AppIdentifierPrefix)dev.latchkey.sample"]
  Notifications:
    type: app-extension
    platform: iOS
    sources: [Notifications, Shared]
    dependencies:
      - { package: Latchkey, product: LatchkeyApple }
    settings:
      PRODUCT_BUNDLE_IDENTIFIER: dev.latchkey.sample.notifications
    info:
      path: .generated/Notifications.plist
      properties:
        NSExtension:
          NSExtensionPointIdentifier: com.apple.usernotifications.service
          NSExtensionPrincipalClass: $(PRODUCT_MODULE_NAME).NotificationService
    entitlements:
      path: .generated/Notifications.entitlements
      properties:
        keychain-access-groups: ["$(AppIdentifierPrefix)dev.latchkey.sample"]
