import LatchkeyCoding
import Testing

@testable import LatchkeyUserFiles

@Suite struct ImportRowTests {
    private static let passkey = "username,credential_id,public_key,user_handle,sign_count\nada,"

    private func entries(in text: String) throws -> [JSON.Object] { try Reading(text).entries }

    @Test(arguments: [
        ("username,email,disabled\nada,ada@example.com,true", 2),
        ("Our users\n\nLogin;E-Mail;Active;Name\nada;ada@example.com;no;NULL\n;;;\n", 4),
        ("user\tmail\tstate\nuser\tmail\tstate\nada\tada@example.com\tLocked\n", 3),
        (#"{"UserName": "ada", "email": "ada@example.com", "enabled": false, "name": null}"#, 1),
        (" username | email | disabled\n----------+-------+---\n ada | ada@example.com | t\n(1 row)\n", 3),
        ("username,email,disabled\n--------,-----,---\nada,ada@example.com,1\n\n(1 rows affected)\n", 3),
        ("+--+\n| user | mail | active |\n+--+\n| ada | ada@example.com | 0 |\n+--+\n1 row in set (0.00 sec)", 4),
        ("username\u{200B},email,disabled\nada\u{200B},\u{FEFF}ada@example.com\u{A0},true\u{200E}", 2),
        (",username,email,disabled\n0,ada,ada@example.com,1.0", 2),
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

    @Test(arguments: ["None", "nan", "NaN", "<NA>", "NULL", "null", "N/A", "\\N"])
    func aPlaceholderIsNoExternalID(text: String) throws {
        let users = try Reading("username,external_id,name\nada,\(text),Nan").users
        #expect(users == [JSON.Object(["username": "ada", "display_name": "Nan"])])
    }

    @Test(arguments: [
        (" \n", "it is empty"),
        ("ada,ada@example.com", "no header row"),
        ("username,login\na,b", "both mean username"),
        ("username,display_name,external_id\nada,Lovelace, Ada,", "put quotes around"),
        ("username,,email\nada,no,a@example.com", "column 2 has a value and no header"),
        ("username,email,enabled\nada,a@exam", "does not say whether"),
        ("username,email,disabled\nada,a@exam", "does not say whether"),
        ("userPrincipalName,accountEnabled,deletedDateTime\nada,true", "does not say whether"),
        ("username,email,groups\nada,a@exam", "does not say which groups"),
        ("username,email\nada,a@example.com\nusername,email,disabled\nbob,b@example.com,no", "both headers"),
        ("username,external_id\nada,#N/A", "a spreadsheet's error"),
        (#"{"username": "ada", "external_id": "None"}"#, "stands for a missing value"),
        ("username,email\nNULL,a@example.com", "may stand for a missing value"),
        ("username\na\u{200B}da", "invisible character"),
        ("username\nada\u{200D}", "invisible character"),
        ("username,groups\nada,Sales\u{A0}EMEA", "a special space"),
        ("```json\n[\n{\"username\": \"ada\"}\n]\n```", "line 1 is no part of the JSON"),
        ("// users\n{\n\"users\": []}", "line 1 is no part of the JSON"),
        ("guid,username\n{1-2},ada", "the column \"guid\" is not understood"),
        (String(repeating: ",", count: 1000) + "username\nada", "over 1000 columns"),
        ("username,groups\nada,\"Sales, EMEA\"", "one name or several"),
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
    func whatIsAmbiguousIsRefusedWithItsCause(text: String, cause: String) {
        #expect(Reading.refusal(of: text).contains(cause))
    }
}
