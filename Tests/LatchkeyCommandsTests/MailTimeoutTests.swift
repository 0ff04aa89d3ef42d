import LatchkeySupport
import Testing

@testable import LatchkeySMTP

#if canImport(CCurl)
    @Suite struct MailTimeoutTests {
        /// Or another node would send it too. Asking for SMTPUTF8 takes up to a timeout, and another for its QUIT.
        @Test func aMailEndsWithinItsLeaseHoweverSlowTheQuestionBeforeIt() {
            for spent in 0...2 * SMTPSession.timeoutSeconds(afterSpending: .zero) {
                let timeout = SMTPSession.timeoutSeconds(afterSpending: .seconds(spent))
                // To libcurl, zero means no limit.
                #expect(timeout > 0)
                #expect(spent + 2 * timeout < Outbox.leaseSeconds)
            }
        }
    }
#endif
