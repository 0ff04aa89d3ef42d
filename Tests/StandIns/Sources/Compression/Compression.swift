// swift-format-ignore-file: AlwaysUseLowerCamelCase

@_exported import StandInSupport

// These are only compiled against. Each of them fails.

public let COMPRESSION_ZLIB = 0x205

public func compression_decode_buffer(
    _ destination: UnsafeMutablePointer<UInt8>, _ capacity: Int, _ source: UnsafePointer<UInt8>, _ count: Int,
    _ scratch: UnsafeMutableRawPointer?, _ algorithm: Int
) -> Int { 0 }

extension NSData {
    public enum CompressionAlgorithm { case zlib }

    public func compressed(using algorithm: CompressionAlgorithm) throws -> NSData { throw CancellationError() }
}
