/// The page latchkey(1), in the `man` macros of roff.
enum ManPage {
    static func text(for paths: [CommandPath], version: String) -> String {
        #"""
        .TH LATCHKEY 1 "" "latchkey \#(escaped(version))" "User Commands"
        .nh
        .ad l
        .SH NAME
        latchkey \- passwordless sign-in for native apps, bound to a device
        .SH SYNOPSIS
        \fBlatchkey\fR \fICOMMAND\fR [\fIOPTIONS\fR]
        .br
        \fBlatchkey \-\-help\fR | \fB\-\-version\fR
        .SH DESCRIPTION
        Runs a Latchkey server, manages its users and data, signs in, and verifies captured messages.
        .PP
        An option takes its value as \fB\-\-name\fR \fIvalue\fR or \fB\-\-name=\fIvalue\fR.
        Every command has \fB\-\-help\fR.
        Results go to standard output; prompts, progress and errors go to standard error.
        With \fB\-\-json\fR, an error is the last line there: an object with \fBerror\fR and \fBerror_description\fR.
        .SH COMMANDS
        \#(paths.filter { !$0.isGroup }.flatMap(section).joined(separator: "\n"))
        .SH ENVIRONMENT
        .TP
        .B LATCHKEY_ADMIN_TOKEN
        For the commands that manage a server, in place of the token in its data folder.
        .TP
        .B LATCHKEY_HOME
        Where \fBlogin\fR, \fBkey\fR and \fBapp\fR keep their state.
        .TP
        .B LATCHKEY_PIN
        A PIN, in place of a prompt.
        .PP
        The server's own variables are in \fIdocs/reference/settings.md\fR.
        .SH EXIT STATUS
        0 when done, 1 when refused or failed, and 2 for wrong usage.
        .SH SEE ALSO
        \fIREADME.md\fR and \fIdocs\fR, in \fI/usr/share/doc/latchkey\fR or the same folder of another prefix.
        """#
    }

    private static func section(for path: CommandPath) -> [String] {
        let usage = ([path.text] + path.command.operands).joined(separator: " ")
        let options = path.options.filter { $0.name != Option.help.name }.flatMap { option in
            let value = option.value.map { #" \fI\#(escaped($0))\fR"# } ?? ""
            return [".TP", #"\fB\-\-\#(escaped(option.name))\fR"# + value, line(option.summary)]
        }
        return [".SS \"\(escaped(usage))\"", line(path.command.summary)] + options
    }

    /// What comes first keeps a full stop at its start from being a request.
    private static func line(_ text: String) -> String { #"\&"# + escaped(text) }

    /// Roff would set hyphens and quotes as typographic ones, which cannot be pasted into a shell.
    private static func escaped(_ text: String) -> String {
        text.unicodeScalars.map { scalar -> String in
            switch scalar {
            case "\\": return #"\e"#
            case "-": return #"\-"#
            case "'": return #"\(aq"#
            case "\"": return #"\(dq"#
            case "~": return #"\(ti"#
            case _ where scalar.isASCII: return String(scalar)
            default:
                let digits = String(scalar.value, radix: 16, uppercase: true)
                return #"\[u"# + String(repeating: "0", count: max(0, 4 - digits.count)) + digits + "]"
            }
        }.joined()
    }
}
