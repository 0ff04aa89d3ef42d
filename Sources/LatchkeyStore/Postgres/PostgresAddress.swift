import CPostgres
import LatchkeyCoding

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// Where PostgreSQL is, as libpq reads it from a URL. The URL may hold a password, so no error quotes it.
package struct PostgresAddress: Sendable {
    /// What the URL leaves unsaid. With several hosts, `read-write` finds the primary.
    private static let defaults = [
        "target_session_attrs": "read-write", "connect_timeout": "3", "fallback_application_name": "latchkey",
        "keepalives_idle": "10", "keepalives_interval": "2", "tcp_user_timeout": "10000",
    ]

    private var options: [String: String] = [:]

    package init(url: String) throws {
        guard url.hasPrefix("postgresql://") || url.hasPrefix("postgres://"), let parsed = PQconninfoParse(url, nil)
        else {
            throw MalformedInput(
                "it must be a URL such as postgresql://user@db1,db2/latchkey, with only the parameters that libpq knows, "
                    + "and with any special character in its password percent-encoded")
        }
        defer { PQconninfoFree(parsed) }
        var option = parsed
        while let name = option.pointee.keyword {
            options[String(cString: name)] = option.pointee.val.map { String(cString: $0) }
            option += 1
        }
        // An @ that belongs to the password makes the rest of it the host, which errors do quote.
        guard !hosts.contains(where: { $0.dropFirst().contains("@") }),
            options["port", default: ""].utf8.allSatisfy({ $0.isASCIIDigit || $0 == UInt8(ascii: ",") })
        else { throw MalformedInput("its host or port is not valid; write @ in a password as %40, and / as %2F") }
    }

    /// Whether the connection leaves the machine without proof of who is at the other end.
    package func isExposed(environment: [String: String]) -> Bool {
        // A service's file may say anything, and it overrides the environment.
        let hasService = options["service"] ?? environment["PGSERVICE"] != nil
        let inherited = hasService ? ["PGHOSTADDR": "unknown"] : environment
        let named = options["hostaddr"] ?? inherited["PGHOSTADDR"] ?? options["host"] ?? inherited["PGHOST"] ?? "/"
        let isLocal = named.split(atByte: ",").allSatisfy {
            $0.hasPrefix("/") || ["localhost", "127.0.0.1", "::1"].contains($0)
        }
        return !isLocal && !(options["sslmode"] ?? inherited["PGSSLMODE"] ?? "").hasPrefix("verify-")
    }

    private var hosts: [String] { (options["hostaddr"] ?? options["host"] ?? "").split(atByte: ",") }

    /// Blocks. The handle is not nil even when connecting failed, and must be finished.
    func connect() -> OpaquePointer? {
        var all = Self.defaults.merging(options) { $1 }
        all["client_encoding"] = "UTF8"
        let names = all.keys.map { strdup($0) }
        let values = all.values.map { strdup($0) }
        defer { for text in names + values { free(text) } }
        return PQconnectdbParams(names.map { UnsafePointer($0) } + [nil], values.map { UnsafePointer($0) } + [nil], 0)
    }
}
