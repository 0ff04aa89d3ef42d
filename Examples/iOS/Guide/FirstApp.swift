import LatchkeyApple
import LatchkeyUI
import SwiftUI

@main struct BankApp: App {
    @StateObject var latchkey = LatchkeyModel { prompts in
        try LiveClient(LatchkeyClient(issuer: issuerURL, clientID: "com.example.app"), key: .faceIDOrPIN(prompts))
    }

    var body: some Scene {
        WindowGroup {
            LatchkeyHost(latchkey) {  // opens links, and shows approvals and the PIN pad
                SignInGate(latchkey) { account in Text(account.username ?? "") }  // enrols, and signs in
            }
        }
    }
}

/// Stands for the URL of your server, in this first example of docs/guides/ios.md.
var issuerURL: URL { fatalError("this file is only compiled") }
