import LatchkeyCoding
import LatchkeyCore
import Testing

@testable import LatchkeyCommands

@Suite struct ImportRowTests {
    private static let passkey = "username,credential_id,public_key,user_handle,sign_count\nada,"

    private func entries(in text: String) throws -> [JSON.Object] {
        var source = try UserFile.source(in: text)
        var entries: [JSON.Object] = []
        while let row = try source.next() {
            entries.append(try row.entry(line: source.line))
        }
        return entries
    }

    @Test(arguments: [
        ("username,email,disabled\nada,ada@example.com,true", 2),
        ("Our users\n\nLogin;E-Mail;Active;Name\nada;ada@example.com;no;NULL\n;;;\n", 4),
        ("user\tmail\tstate\nuser\tmail\tstate\nada\tada@example.com\tLocked\n", 3),
        (#"{"UserName": "ada", "email": "ada@example.com", "enabled": false, "name": null}"#, 1),
    ])
    func eachLayoutGivesTheSameUser(text: String, line: Int) throws {
        let expected = JSON.Object(["line": line, "username": "ada", "email": "ada@example.com", "disabled": true])
        #expect(try entries(in: text) == [expected])
    }

    @Test func aCredentialInAListTakesItsOwnersHandle() throws {
        let line = #"{"user": "ada", "user_handle_text": "7", "credentials": [{"id": "+/8=", "public_key": "AQ"}]}"#
        let credential = JSON.Object(["id": "-_8", "public_key": "AQ", "user_handle": "Nw"])
        #expect(try entries(in: line).first?["credentials"] == [credential].json)
    }

    @Test func anUnknownColumnIsNamedAndNotSent() throws {
        let text = "username,password\nada,secret\n"
        #expect(try UserFile.source(in: text).ignored == ["password"])
        #expect(try entries(in: text) == [JSON.Object(["line": 2, "username": "ada"])])
    }

    @Test(arguments: [
        (" \n", "it is empty"),
        ("ada,ada@example.com", "no header row"),
        ("username,login\na,b", "both mean username"),
        (#"[{"username": "ada"}]"#, "not JSON Lines"),
        ("username,email\n,a@example.com", "the username is missing"),
        ("username,email\na,b,c", "put quotes around"),
        ("username,external_id\nada,1.23457E+11", "rounded by a spreadsheet"),
        ("username,external_id\nada,1001.0", "made a decimal number"),
        ("username,email\n```", "has 1 cell and the header 2"),
        ("username,external_id\nTotal,2", "looks like a total"),
        ("username,disabled,active\nada,no,no", "says both"),
        ("username,disabled\nada,maybe", "must be true or false"),
        (passkey + "00112233445566778899,AQ,AQ,0", "looks like hexadecimal"),
        (passkey + "AQ,AQ,123456,0", "could be text or base64"),
        (passkey + "AQ,AQ,AQ,1.000", "digits only"),
    ])
    func whatIsAmbiguousIsRefusedWithItsCause(text: String, cause: String) throws {
        let error = try #require(throws: MalformedInput.self) { try entries(in: text) }
        #expect(error.reason.contains(cause))
    }
}
