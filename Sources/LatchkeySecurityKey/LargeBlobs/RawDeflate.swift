#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

#if canImport(CZlib)
    import CZlib
#elseif canImport(Compression)
    import Compression
#endif

/// DEFLATE (RFC 1951) without a wrapper.
enum RawDeflate {
    /// Nil unless the data inflates to exactly `size` bytes. Never more than that, and one, are made.
    static func inflate(_ compressed: [UInt8], size: Int) -> [UInt8]? {
        guard !compressed.isEmpty, (0...LargeBlobArray.maximumSize).contains(size) else { return nil }
        return inflate(compressed, capacity: size + 1).flatMap { $0.count == size ? $0 : nil }
    }

    #if canImport(CZlib)
        private static let streamSize = Int32(MemoryLayout<z_stream>.size)

        static func deflate(_ data: [UInt8]) -> [UInt8]? {
            run(
                data, capacity: Int(compressBound(uLong(data.count))), step: CZlib.deflate, end: deflateEnd,
                start: {
                    deflateInit2_(
                        $0, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -15, 8, Z_DEFAULT_STRATEGY, ZLIB_VERSION, streamSize)
                })
        }

        private static func inflate(_ compressed: [UInt8], capacity: Int) -> [UInt8]? {
            run(
                compressed, capacity: capacity, step: CZlib.inflate, end: inflateEnd,
                start: { inflateInit2_($0, -15, ZLIB_VERSION, streamSize) })
        }

        private static func run(
            _ data: [UInt8], capacity: Int, step: (z_streamp?, Int32) -> Int32, end: (z_streamp?) -> Int32,
            start: (z_streamp) -> Int32
        ) -> [UInt8]? {
            // zlib remembers the stream's address.
            let stream = z_streamp.allocate(capacity: 1)
            stream.initialize(to: z_stream())
            defer { stream.deallocate() }
            guard start(stream) == Z_OK else { return nil }
            defer { _ = end(stream) }
            var (input, output) = (data, [UInt8](repeating: 0, count: capacity))
            let status = input.withUnsafeMutableBufferPointer { input in
                output.withUnsafeMutableBufferPointer { output in
                    (stream.pointee.next_in, stream.pointee.avail_in) = (input.baseAddress, uInt(input.count))
                    (stream.pointee.next_out, stream.pointee.avail_out) = (output.baseAddress, uInt(output.count))
                    return step(stream, Z_FINISH)
                }
            }
            return status == Z_STREAM_END ? Array(output.prefix(Int(stream.pointee.total_out))) : nil
        }
    #elseif canImport(Compression)
        // What Apple calls zlib is raw DEFLATE.
        static func deflate(_ data: [UInt8]) -> [UInt8]? {
            (try? (Data(data) as NSData).compressed(using: .zlib)).map { Array($0 as Data) }
        }

        /// Foundation's counterpart takes no limit, so this calls the framework beneath it.
        private static func inflate(_ compressed: [UInt8], capacity: Int) -> [UInt8]? {
            var output = [UInt8](repeating: 0, count: capacity)
            let count = compression_decode_buffer(
                &output, capacity, compressed, compressed.count, nil, COMPRESSION_ZLIB)
            return Array(output.prefix(count))
        }
    #endif
}
