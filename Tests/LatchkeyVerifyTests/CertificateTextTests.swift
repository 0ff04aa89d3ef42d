import LatchkeyTesting
import Testing

@testable import LatchkeyVerify

struct CertificateTextTests {
    @Test(arguments: [500, 501])
    func isBoundedWhereItIsRead(marks: Int) throws {
        let text = String(repeating: "\u{301}", count: marks)
        let read = { (template: TestCertificate) in try Certificate(der: template.issued().der) }
        let app = SimulatedAndroidPhone.Traits(packageName: text, certificateDigest: [1])
        let (host, key) = try (
            read(.host(text)), read(TestCertificate("Key", extensions: [app.keyDescription(challenge: [1])]))
        )
        let wasRead: [Bool] = [
            (try? read(TestCertificate(text))) != nil, (try? host.isIssued(toHost: "host")) != nil,
            (try? KeyDescription(of: key)) != nil,
        ]
        #expect(wasRead == Array(repeating: marks == 500, count: 3))
    }
}
