import TestSupport
import Testing

@testable import LatchkeyIdentity
@testable import LatchkeyServer
@testable import LatchkeyStore

/// The status endpoint, the user's history, and the life of a stored receipt.
@Suite(.heavy) struct StoredApprovalTests {
    let server: TestServer
    let ada: Person
    let phone: TestPhone

    init() async throws {
        server = try await TestServer.forPhones()
        ada = try await server.enrol()
        phone = try await server.phone(of: ada.id)
    }

    private func approved(on phone: TestPhone? = nil) async throws -> String {
        let id = try await server.approval(["fields": TestServer.fields.jsonText])
        try await (phone ?? self.phone).approve(["id": id])
        return id
    }

    private func history(_ query: String = "", of person: Person? = nil) async throws -> HTTPResponse {
        let token = try await server.signIn(person ?? ada, ["scope": "account"]).string("access_token")
        return await server.call("GET", "/account/api/approvals" + query, bearer: token)
    }

    private func listed(_ member: String, in reply: HTTPResponse) -> [String?] {
        (reply["approvals"]?.array ?? []).map { $0[member]?.string }
    }

    @Test func aLostReplyCostsNothing() async throws {
        let id = try await approved()
        let receipts = try await race(4) { try await server.status(id).string("approval_receipt") }
        let collected = try await server.poll(id).string("approval_receipt")
        #expect(Set(receipts) == [collected])
        server.clock.advance(seconds: 86400)
        try await server.runJobs()
        #expect(try await server.status(id).string("approval_receipt") == collected)
        #expect(await server.status(id, as: "loans").text == server.status("unknown").text)
        #expect(await server.status(id, as: "backend").verdict == "unauthorized_client")
    }

    @Test func eachEndHasItsStatusForTheBackEndAndTheUser() async throws {
        let ids = try await [
            approved(), server.approval(), server.approval(), server.approval(["requested_expiry": "10"]),
        ]
        _ = try await phone.call(.deny, ["id": ids[1], "reason": "wrong_details"])
        _ = await server.backEnd(Endpoint.backchannelCancellation, ["auth_req_id": ids[2]])
        server.clock.advance(seconds: 10)
        // Cancelling what has expired changes nothing.
        _ = await server.backEnd(Endpoint.backchannelCancellation, ["auth_req_id": ids[3]])
        var statuses: [String?] = []
        for id in try await ids + [server.approval()] { statuses.append(await server.status(id)["status"]?.string) }
        #expect(statuses == ["approved", "denied", "cancelled", "expired", "pending"])

        let first = try await history("?limit=3")
        let second = try await history("?before=" + first.string("next"))
        #expect(listed("status", in: first) == ["expired", "cancelled", "denied"])
        #expect(listed("reason", in: first) == [nil, nil, "wrong_details"])
        #expect(listed("id", in: second) == [ids[0]] && second["next"] == nil)
        #expect(second["approvals"]?.array?.first?["fields"] == TestServer.fields.json)

        let bob = try await server.enrol("bob")
        #expect(try await listed("id", in: history(of: bob)) == [])
        #expect(try await history("?before=" + ids[3], of: bob).verdict == "invalid_request")
    }

    @Test func aBackEndWaitsAtAnotherNodeUntilTheAnswerOrTheDeadline() async throws {
        let other = try await TestServer.forPhones(sharing: server)
        let (first, second) = try await (server.approval(), server.approval(["requested_expiry": "10"]))
        // A proof is spent once, though the request writes twice.
        let form: Form = [
            "client_id": "payments", "client_secret": TestServer.secret, "auth_req_id": first, "wait": "30",
        ]
        async let answered = other.post(Endpoint.backchannelStatus, form, key: ProofKey())
        async let expired = other.status(second, wait: "30")
        for _ in 0..<1000 where await other.metric("latchkey_http_requests_waiting") != 2 {
            try await Task.sleep(for: .milliseconds(10))
        }
        try #require(await other.metric("latchkey_http_requests_waiting") == 2)
        try await phone.approve(["id": first])
        #expect(try await server.verified(answered.string("approval_receipt")).requestID == first)
        server.clock.advance(seconds: 10)
        #expect(await expired.text == #"{"status":"expired"}"#)
        #expect(await server.status(first, wait: "-1").verdict == "invalid_request")
    }

    @Test func aRequestThatIsBoundToAKeyTellsOnlyThatKey() async throws {
        let key = try ProofKey()
        let id = try await server.approval(["dpop_jkt": key.thumbprint])
        let form: Form = ["client_id": "payments", "client_secret": TestServer.secret, "auth_req_id": id]
        #expect(await server.status(id).verdict == "invalid_grant")
        #expect(try await server.post(Endpoint.backchannelStatus, form, key: key).status == 200)
    }

    @Test func aRevocationStopsOnlyWhatHasGivenNoReceipt() async throws {
        let (told, untold, seenByStaff) = try await (approved(), approved(), approved())
        let receipt = try await server.status(told).string("approval_receipt")
        #expect(await server.admin("GET", "/approvals/" + seenByStaff)["approval_receipt"] == nil)
        #expect(await server.admin("GET", "/approvals/" + told)["approval_receipt"]?.string == receipt)
        _ = try await server.admin("DELETE", "/devices/" + phone.deviceID)
        #expect(try await server.status(told).string("approval_receipt") == receipt)
        for id in [untold, seenByStaff] {
            #expect(await server.status(id).text == #"{"status":"cancelled","reason":"device_revoked"}"#)
        }
    }

    @Test func theFirstReceiptMayBeAskedForLateAndStillNeedsTheKey() async throws {
        let (early, late) = try await (approved(), approved())
        server.clock.advance(seconds: 86400)
        try await server.runJobs()
        #expect(try await server.verified(server.status(early).string("approval_receipt")).requestID == early)
        _ = try await server.admin("DELETE", "/devices/" + phone.deviceID)
        #expect(await server.status(late)["status"]?.string == "cancelled")
        #expect(await server.admin("GET", "/approvals/" + late)["approval_receipt"] == nil)
    }

    @Test(
        arguments: [
            "answered_at = answered_at - 1", "device_id = 'another'", "mac = NULL",
            "user_id = (SELECT id FROM users WHERE username = 'bob')",
        ] as [SQL])
    func aRowThatWasChangedGetsNoReceipt(change: SQL) async throws {
        _ = try await server.enrol("bob")
        let id = try await approved()
        _ = try await server.status(id).string("approval_receipt")
        server.clock.advance(seconds: 86400)
        _ = await server.admin("POST", "/keys/rotate", JSON.Object(["immediately": true]))
        _ = try await server.database.write { try $0.run("UPDATE approvals SET \(change)") }
        #expect(await server.status(id).verdict == "invalid_grant")
        #expect(await server.admin("GET", "/approvals/" + id)["approval_receipt"] == nil)
    }

    @Test func signingOutEverywhereCancelsWhatWasNotFetchedForEveryoneWhoAsks() async throws {
        let (first, second) = try await (approved(), approved())
        _ = await server.admin("DELETE", "/users/\(ada.id)/sessions")
        #expect(try await listed("status", in: history()) == ["cancelled", "cancelled"])
        #expect(await server.poll(first).verdict == "cancelled")
        #expect(await server.status(second).text == #"{"status":"cancelled"}"#)
        #expect(await server.audit("approval.cancelled").count == 2)

        _ = try await server.database.write { try $0.run("UPDATE approvals SET state = 'approved'") }
        #expect(await server.status(second).verdict == "invalid_grant")
    }

    @Test func aChangeOfTheSecretMakesNoChangedRowAuthentic() async throws {
        let (kept, changed) = try await (approved(), approved())
        let old = try ApprovalMACs(keyedHash: KeyedHash(key: ServerSecrets(master: TestServer.masterSecret).hashKey))
        let new = ApprovalMACs(keyedHash: KeyedHash(key: [1]))
        let now = server.clock.now.unixSeconds
        let verdicts = try await server.database.write { transaction in
            try transaction.run("UPDATE approvals SET device_id = 'another' WHERE id = \(changed)")
            try old.move(to: new, at: now, in: transaction)
            return try [kept, changed].compactMap(transaction.approval(id:)).map { new.isAuthentic($0, at: now) }
        }
        #expect(verdicts == [true, false])
    }

    @Test func suspendingTheKeyAloneStopsItToo() async throws {
        let id = try await approved()
        let keys = await server.admin("GET", "/users/\(ada.id)/credentials")["credentials"]?.array
        let key = try #require(keys?.first { $0["kind"]?.string == "uaf" }?["id"]?.string)
        for status in ["suspended", "active"] {
            _ = await server.admin("PATCH", "/users/\(ada.id)/credentials/" + key, JSON.Object(["status": status]))
            #expect(await server.status(id)["status"]?.string == "cancelled")
        }
    }

    @Test func aWithdrawnKeysReceiptIsSignedAfresh() async throws {
        let id = try await approved()
        let old = try await server.poll(id).string("approval_receipt")
        let before = try await server.verified(old)
        server.clock.advance(seconds: 60)
        _ = await server.admin("POST", "/keys/rotate", JSON.Object(["immediately": true]))
        await #expect(throws: VerificationError.self) { try await server.verified(old) }
        let forStaff = try await server.admin("GET", "/approvals/" + id).string("approval_receipt")
        let fresh = try await server.status(id).string("approval_receipt")
        for receipt in [forStaff, fresh] {
            let after = try await server.verified(receipt)
            #expect(after.fields == before.fields && after.approvedAt == before.approvedAt)
        }
        #expect(try await server.status(id).string("approval_receipt") == fresh)
    }

    @Test func recordsStayAsLongAsTheSettingSays() async throws {
        let old = try await approved()
        server.clock.advance(seconds: 2 * 86400)
        let recent = try await approved()
        try await server.runJobs()
        for (days, verdict) in [(0, "200"), (3, "200"), (1, "invalid_grant")] {
            let node = try await TestServer.forPhones(
                more: #""approvals": {"retention_days": \#(days)}"#, sharing: server)
            try await node.runJobs()
            #expect(await [node.status(old).verdict, node.status(recent).verdict] == [verdict, "200"])
        }
    }

    @Test func staffReadAndExportThemUntilTheUserIsDeleted() async throws {
        let (id, waiting) = try await (approved(), server.approval())
        #expect(await listed("id", in: server.admin("GET", "/users/\(ada.id)/approvals")) == [waiting, id])
        #expect(await listed("id", in: server.admin("GET", "/users/\(ada.id)/export")) == [waiting, id])
        #expect(await server.admin("GET", "/approvals/" + waiting)["approval_receipt"] == nil)
        #expect(await server.audit("approval.exported").count == 1)
        #expect(await !server.admin("GET", "/audit").text.contains("Müller"))
        _ = await server.admin("DELETE", "/users/" + ada.id)
        #expect(await server.admin("GET", "/approvals/" + id).status == 404)
    }

    @Test func aRestoreOntoAnEmptyDiskKeepsTheKeyThatWentOnToSign() async throws {
        let backup = try await server.backUp()
        let receipt = try await server.status(approved()).string("approval_receipt")
        let folder = try TemporaryFolder()
        let database = try TestServer.openDatabase(in: folder)
        _ = try await Restoration(of: backup, at: server.now).run(into: database)
        await database.close()
        #expect(try await TestServer(prepared: folder).verified(receipt).fields == TestServer.fields)
    }

    @Test func aRestoreKeepsWhatHadEndedAndGuessesAtNothingElse() async throws {
        let (id, expired) = try await (approved(), server.approval(["requested_expiry": "10"]))
        let receipt = try await server.poll(id).string("approval_receipt")
        server.clock.advance(seconds: 10)
        let (open, untold) = try await (server.approval(), approved())
        let backup = try await server.backUp()
        try await phone.approve(["id": open])
        _ = try await server.restored(from: backup, settings: "")
        let restored = try await TestServer.forPhones(sharing: server)
        #expect(try await restored.status(id).string("approval_receipt") == receipt)
        #expect(try await restored.verified(receipt).fields == TestServer.fields)
        #expect(await restored.status(expired)["status"]?.string == "expired")
        #expect(
            await [restored.status(open).verdict, restored.status(untold).verdict] == [
                "invalid_grant", "invalid_grant",
            ])
        #expect(await restored.ask().status == 200)
    }
}
