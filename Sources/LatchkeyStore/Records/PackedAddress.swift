import LatchkeyCoding

#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// An IP address as its 4 or 16 bytes.
enum PackedAddress {
    /// Nil unless the bytes give the very same text again.
    static func bytes(of address: String) -> [UInt8]? {
        let isV6 = address.utf8.contains(UInt8(ascii: ":"))
        var bytes = [UInt8](zeros: isV6 ? 16 : 4)
        guard address.withCString({ inet_pton(isV6 ? AF_INET6 : AF_INET, $0, &bytes) }) == 1 else { return nil }
        return text(of: bytes) == address ? bytes : nil
    }

    static func text(of bytes: [UInt8]) -> String? {
        guard bytes.count == 4 || bytes.count == 16 else { return nil }
        return withUnsafeTemporaryAllocation(of: CChar.self, capacity: Int(INET6_ADDRSTRLEN)) { text in
            inet_ntop(bytes.count == 4 ? AF_INET : AF_INET6, bytes, text.baseAddress, socklen_t(INET6_ADDRSTRLEN))
                .map(String.init(cString:))
        }
    }
}
