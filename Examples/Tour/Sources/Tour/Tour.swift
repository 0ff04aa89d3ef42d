import Foundation
import LatchkeyKit
import LatchkeyTesting

/// The whole chain with a simulated iPhone, a line for each step. It fails if any step does.
@main
enum Tour {
    static func main() async {
        do {
            guard CommandLine.arguments.count == 2 else { throw Failure("usage: Tour PATH-OF-LATCHKEY") }
            let server = try ThrowawayServer(binary: CommandLine.arguments[1])
            do {
                try await run(on: server)
                await server.stop()
            } catch {
                await server.stop()
                throw error
            }
        } catch {
            FileHandle.standardError.write(Data("The tour failed: \(error)\n".utf8))
            exit(1)
        }
    }

    private static func run(on server: ThrowawayServer) async throws {
        let root = try TestAttestationRoot()
        try await server.start(trusting: root.pem)
        guard let issuer = URL(string: server.issuer) else { throw Failure("the issuer is not a URL") }
        let bank = Bank(server: server)
        let iPhone = SimulatedIPhone(appID: "ABCDE12345.com.example.bank", root: root)
        let app = try BankApp(issuer: issuer, store: MemoryStateStore(), attestation: iPhone, screens: Screens())

        // This server opens an invitation only for an attested app.
        let offer = try await app.phone.open(bank.invite("ada"))
        step("attest", "a simulated iPhone proved that it runs com.example.bank")

        try await app.present(offer)
        guard let device = try await app.phone.start().deviceID else { throw Failure("the phone is not enrolled") }
        step("enrol", "\(offer.usernames.joined()) scanned an invitation and chose a PIN")

        let account = try await app.signIn()
        let token = try await account.accessToken()
        guard token.isBound else { throw Failure("the access token is not bound to a key") }
        step("sign in", "\(try await account.userInfo()["preferred_username"]?.string ?? "") has a DPoP-bound token")

        let payment = "Pay 250.00 EUR to Müller GmbH"
        let request = try await bank.askToApprove(payment, of: "ada")
        try await app.didComeToFront()
        step("approve", "the phone signed \"\(payment)\"")

        try await server.write(Data(bank.receipt(for: request).utf8), to: "receipt")
        try await server.write(bank.signingKeys(), to: "jwks")
        let verdict = try await JSON(parsing: server.run("verify", "receipt", "receipt", "--jwks=jwks", "--json").utf8)
        guard try verdict.text("text") == payment else { throw Failure("the receipt is for another text") }
        step("verify the receipt", "checked offline, with the server's signature and the phone's")

        try await bank.revoke(device: device)
        step("revoke", "the operator revoked the device")

        do {
            _ = try await account.accessToken(replacing: token)
            throw Failure("a revoked device got a token")
        } catch let refusal as LatchkeyError where [.signedOut, .deviceRevoked].contains(refusal.code) {
            guard try await app.didLaunch() else { throw Failure("the app still takes itself for enrolled") }
            step("be refused", "its refresh failed, and the app reports that enrolment is needed")
        }
    }

    private static func step(_ name: String, _ text: String) {
        print(name.padding(toLength: 20, withPad: " ", startingAt: 0) + text)
    }
}
