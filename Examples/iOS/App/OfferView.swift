import LatchkeyApple
import SwiftUI

/// Shows who asks for what, before the user agrees to anything.
struct OfferView: View {
    let model: SampleModel
    let offer: PhoneOffer
    @State private var typed = ""

    var body: some View {
        Section(offer.serviceName) {
            LabeledContent("Account", value: offer.usernames.joined(separator: ", "))
            if let asker = offer.asker { LabeledContent("Asked by", value: asker) }
            if let browser = offer.browser { LabeledContent("Browser", value: browser) }
            if let address = offer.address { LabeledContent("Network address", value: address) }
            // The user signs this text, so none of it may be cut off or read as Markdown.
            if let text = offer.text { Text(verbatim: text).font(.title3).fixedSize(horizontal: false, vertical: true) }
            if offer.kind == .signIn {
                TextField("The number that the browser shows", text: $typed).keyboardType(.numberPad)
            }
            if offer.needsCode { TextField("The code that you were sent", text: $typed) }
            Button(action) { model.perform { [typed] in try await $0.accept(offer, typed: typed) } }.bold()
            Button("No", role: .destructive) { model.perform { try await $0.deny(offer) } }
        }
    }

    private var action: LocalizedStringKey {
        offer.kind == .enrolment ? "Use this phone" : offer.kind == .signIn ? "Sign in" : "Approve"
    }
}
