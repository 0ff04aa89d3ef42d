import LatchkeyCoding
import LatchkeySupport

#if canImport(CCurl)
    import CCurl

    /// One libcurl handle, which keeps its connection from one mail to the next. Its calls block, and only one thread
    /// at a time may make them.
    final class SMTPSession: @unchecked Sendable {
        struct Failure: Error, CustomStringConvertible {
            let description: String
        }

        private let handle: UnsafeMutableRawPointer
        private let server: MailServer
        private let rootsFile: UnsafeMutablePointer<CChar>?
        private var dialogue = SMTPDialogue()
        private var unsent: ArraySlice<UInt8> = []

        init(server: MailServer, extraRootsFile: String?) throws {
            guard let handle = curl_easy_init() else { throw Failure(description: "libcurl could not be started") }
            self.handle = handle
            self.server = server
            rootsFile = extraRootsFile.flatMap { strdup($0) }
            try setConnection()
            try setCallbacks()
        }

        deinit {
            // Closing says QUIT, which must not call back into this object.
            _ = latchkey_curl_set_number(handle, CURLOPT_VERBOSE, 0)
            curl_easy_cleanup(handle)
            free(rootsFile)
        }

        /// For a mail, and as long again for the QUIT that follows a refusal. With what is spent they stay within a lease.
        static func timeoutSeconds(afterSpending spent: Duration) -> Int {
            max(1, 25 - Int(spent.components.seconds) / 2)
        }

        func send(_ message: MailMessage) throws -> DeliveryResult {
            let start = ContinuousClock.now
            if !message.recipient.text.isASCII, let refusal = try refusalOfUTF8() { return refusal }
            try limitTime(afterSpending: start.duration(to: .now))
            guard let recipients = curl_slist_append(nil, "<\(message.recipient.text)>") else {
                throw Failure(description: "libcurl is out of memory")
            }
            defer {
                _ = latchkey_curl_set_pointer(handle, CURLOPT_MAIL_RCPT, nil)
                curl_slist_free_all(recipients)
                unsent = []
            }
            unsent = message.serialized[...]
            try set(CURLOPT_MAIL_FROM, "<\(message.sender.text)>")
            try check(latchkey_curl_set_pointer(handle, CURLOPT_MAIL_RCPT, recipients))
            try set(CURLOPT_UPLOAD, 1)
            return perform()
        }

        /// Goes as far as signing in. The session is good for nothing else afterwards.
        func greet() throws -> DeliveryResult {
            try set(CURLOPT_CUSTOMREQUEST, "NOOP")
            try set(CURLOPT_NOBODY, 1)
            return perform()
        }

        /// libcurl would send such an address even to a server that reads only ASCII, so another session asks first.
        private func refusalOfUTF8() throws -> DeliveryResult? {
            let other = try SMTPSession(server: server, extraRootsFile: rootsFile.map { String(cString: $0) })
            let greeting = try other.greet()
            guard case .delivered = greeting else { return greeting }
            guard !other.dialogue.takesUTF8 else { return nil }
            return .refused("the mail server does not offer SMTPUTF8, which an address outside ASCII needs")
        }

        private func perform() -> DeliveryResult {
            dialogue = SMTPDialogue()
            let code = curl_easy_perform(handle)
            guard code != CURLE_OK else { return .delivered }
            let cause =
                switch code {
                case CURLE_USE_SSL_FAILED: "it does not offer STARTTLS"
                case CURLE_PEER_FAILED_VERIFICATION:
                    "its certificate is not trusted, or is for another name; LATCHKEY_CA_FILE names a private root"
                case CURLE_SSL_CACERT_BADFILE: "cannot read PEM certificates from LATCHKEY_CA_FILE"
                default: String(cString: curl_easy_strerror(code))
                }
            return dialogue.result(otherwise: "cannot use the mail server \(server.host):\(server.port): \(cause)")
        }

        private func setConnection() throws {
            let scheme = server.security == .implicitTLS ? "smtps" : "smtp"
            try set(CURLOPT_URL, "\(scheme)://\(server.host):\(server.port)/\(server.ownName)")
            try set(CURLOPT_NOSIGNAL, 1)
            try limitTime(afterSpending: .zero)
            // A proxy in the environment is for the web, and could carry a mail for this machine off it.
            try set(CURLOPT_PROXY, "")
            try set(CURLOPT_SSLVERSION, Int(CURL_SSLVERSION_TLSv1_2))
            switch server.security {
            case .implicitTLS, .startTLS:
                try set(CURLOPT_USE_SSL, Int(CURLUSESSL_ALL.rawValue))
                if let rootsFile { try check(latchkey_curl_add_roots(handle, rootsFile)) }
            case .loopback:
                try set(CURLOPT_USE_SSL, Int(CURLUSESSL_TRY.rawValue))
                try set(CURLOPT_SSL_VERIFYPEER, 0)
                try set(CURLOPT_SSL_VERIFYHOST, 0)
            }
            guard let account = server.account else { return }
            try set(CURLOPT_USERNAME, account.username)
            try set(CURLOPT_PASSWORD, account.password)
        }

        private func limitTime(afterSpending spent: Duration) throws {
            let seconds = Self.timeoutSeconds(afterSpending: spent)
            try set(CURLOPT_TIMEOUT, seconds)
            try set(CURLOPT_SERVER_RESPONSE_TIMEOUT, seconds)
        }

        private func setCallbacks() throws {
            for option in [CURLOPT_READDATA, CURLOPT_DEBUGDATA] {
                try check(latchkey_curl_set_pointer(handle, option, Unmanaged.passUnretained(self).toOpaque()))
            }
            try check(
                latchkey_curl_set_receiver(handle, CURLOPT_READFUNCTION) { buffer, _, count, context in
                    SMTPSession.at(context)?.fill(UnsafeMutableRawBufferPointer(start: buffer, count: count)) ?? 0
                })
            // Only this callback shows which command a reply answers.
            let listen: curl_debug_callback = { _, kind, bytes, count, context in
                SMTPSession.at(context)?.overhear(UnsafeRawBufferPointer(start: bytes, count: count), kind: kind)
                return 0
            }
            try check(
                latchkey_curl_set_pointer(
                    handle, CURLOPT_DEBUGFUNCTION, unsafeBitCast(listen, to: UnsafeRawPointer.self)))
            try set(CURLOPT_VERBOSE, 1)
        }

        private static func at(_ context: UnsafeMutableRawPointer?) -> SMTPSession? {
            context.map { Unmanaged<SMTPSession>.fromOpaque($0).takeUnretainedValue() }
        }

        private func fill(_ buffer: UnsafeMutableRawBufferPointer) -> Int {
            let piece = unsent.prefix(buffer.count)
            buffer.copyBytes(from: piece)
            unsent = unsent.dropFirst(piece.count)
            return piece.count
        }

        private func overhear(_ bytes: UnsafeRawBufferPointer, kind: curl_infotype) {
            let start = String(decoding: bytes.prefix(32), as: UTF8.self)
            if kind == CURLINFO_HEADER_OUT { dialogue.sent(start) }
            if kind == CURLINFO_HEADER_IN { dialogue.received(start) }
        }

        private func set(_ option: CURLoption, _ value: Int) throws {
            try check(latchkey_curl_set_number(handle, option, value))
        }

        private func set(_ option: CURLoption, _ value: String) throws {
            try check(value.withCString { latchkey_curl_set_pointer(handle, option, $0) })
        }

        /// An option that this build of libcurl lacks may be a guard, so no mail is sent without it.
        private func check(_ code: CURLcode) throws {
            guard code != CURLE_OK else { return }
            throw Failure(description: "libcurl refused an option: \(String(cString: curl_easy_strerror(code)))")
        }
    }
#endif
