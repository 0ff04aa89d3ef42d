import LatchkeyApple
import LatchkeyPreview
import LatchkeyUI
import SwiftUI

/// The code of docs/reference/ios.md for the SwiftUI parts.
@MainActor
struct PartSnippets {
    let latchkey: LatchkeyModel

    func callAPI(ordersURL: URL) async throws -> Int {
        let orders = try await latchkey.withAccount { try await $0.send(.get(ordersURL)) }
        return orders.status
    }

    func denyAPayment() async {
        let client = InMemoryClient(.signedIn)
        let latchkey = LatchkeyModel(client)
        let link = client.requestApproval("Pay Müller GmbH", fields: ["Amount": "250.00 EUR"])

        await latchkey.open(link)
        await latchkey.offer?.deny(reason: .wrongDetails)

        assert(client.answer(to: link) == .denied(.wrongDetails))
    }

    func themed() -> some View {
        let theme = LatchkeyTheme {
            $0.accent = .indigo
            $0.titleFont = .custom("Avenir-Heavy", size: 24, relativeTo: .title)
            $0.wording = Wording([
                "en": [.approveButton: "Pay now"],
                "fr": [.approveButton: "Payer", .attemptsLeft: "Essais restants : {value}"],
            ])
        }
        return LatchkeyHost(latchkey, theme: theme) { SignInButton(latchkey) }
    }
}

#if DEBUG
    struct SignInPreviews: PreviewProvider {
        static var previews: some View {
            let latchkey = LatchkeyModel(InMemoryClient(.signedOut, pin: "402817"))
            LatchkeyHost(latchkey) { SignInButton(latchkey) }
        }
    }
#endif
