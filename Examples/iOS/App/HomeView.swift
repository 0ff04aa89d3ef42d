import LatchkeyApple
import SwiftUI

struct HomeView: View {
    @ObservedObject var model: SampleModel
    @Environment(\.scenePhase) private var phase
    @State private var isScanning = false
    @State private var link = ""

    var body: some View {
        NavigationStack {
            List {
                if let offer = model.offer {
                    // A new offer must not inherit what was typed for the last.
                    OfferView(model: model, offer: offer).id(offer.id)
                } else {
                    openSection
                    waitingSection
                    accountSection
                    devicesSection
                }
            }
            .navigationTitle("Latchkey")
        }
        .sheet(isPresented: $isScanning) {
            ScannerView { payload in
                isScanning = false
                open(payload)
            }
        }
        .alert(
            model.problem ?? "", isPresented: Binding(get: { model.problem != nil }, set: { _ in model.problem = nil })
        ) {}
        .onOpenURL { open($0.absoluteString) }
        .task(id: phase) { if phase == .active { model.perform { try await $0.reload() } } }
    }

    private var openSection: some View {
        Section("Enrol, or sign in on another screen") {
            Button("Scan a QR code") { isScanning = true }.disabled(!ScannerView.isSupported)
            TextField("Or paste the link", text: $link).textInputAutocapitalization(.never).onSubmit { open(link) }
        }
    }

    private var waitingSection: some View {
        Section("Waiting for you") {
            ForEach(model.waiting, id: \.id) { offer in
                Button(offer.asker ?? offer.serviceName) { model.offer = offer }
            }
            Button("Check again") { model.perform { try await $0.reload() } }
        }
    }

    private var accountSection: some View {
        Section("Account") {
            if let account = model.account {
                Text(account.claims["preferred_username"]?.string ?? account.subject ?? "")
                Button("Sign out") { model.perform { try await $0.signOut() } }
            } else {
                ForEach(model.usernames, id: \.self) { name in
                    Button("Sign in as \(name)") { model.perform { try await $0.signIn(as: name) } }
                }
                Button("Sign in with the browser") { model.perform { try await $0.signIn(as: nil) } }
            }
        }
    }

    private var devicesSection: some View {
        Section("Devices") {
            ForEach(model.devices) { device in
                LabeledContent(device.name ?? device.platform ?? "Device", value: device.isCurrent ? "This one" : "")
                    .swipeActions(allowsFullSwipe: false) {
                        Button("Revoke") { model.perform { try await $0.revoke(device) } }.tint(.red)
                    }
            }
        }
    }

    private func open(_ payload: String) {
        link = ""
        model.perform { try await $0.open(payload) }
    }
}
