import LatchkeyCoding

/// An ISO 7816-4 command.
package struct APDU: Sendable, Equatable {
    package struct Reply: Sendable, Equatable {
        package var data: [UInt8]
        package var status: UInt16

        package init(data: [UInt8] = [], status: UInt16 = Status.success) {
            self.data = data
            self.status = status
        }

        init(_ bytes: [UInt8]) throws {
            guard bytes.count >= 2 else { throw SecurityKeyError.malformed("it has no status word") }
            self.init(data: bytes.dropLast(2), status: bytes.suffix(2).reduce(0) { $0 << 8 | UInt16($1) })
        }

        package var encoded: [UInt8] { data + status.bigEndianBytes }

        var refusal: SecurityKeyError {
            let isUnknown = [Status.unknownInstruction, Status.unknownClass].contains(status)
            return SecurityKeyError(
                isUnknown ? .unsupported : .refused,
                "the security key refused the request with status word \(status.bigEndianBytes.hex)")
        }
    }

    package enum Status {
        package static let success: UInt16 = 0x9000
        package static let working: UInt16 = 0x9100
        /// The low byte says how many bytes wait.
        package static let moreData: UInt16 = 0x6100
        package static let wrongLength: UInt16 = 0x6700
        package static let conditionsNotSatisfied: UInt16 = 0x6985
        package static let wrongData: UInt16 = 0x6A80
        package static let notFound: UInt16 = 0x6A82
        /// The low byte is the length to ask for instead.
        package static let wrongReplyLength: UInt16 = 0x6C00
        package static let unknownInstruction: UInt16 = 0x6D00
        package static let unknownClass: UInt16 = 0x6E00
    }

    package enum Instruction {
        package static let u2fRegister: UInt8 = 0x01
        package static let u2fAuthenticate: UInt8 = 0x02
        package static let u2fVersion: UInt8 = 0x03
        package static let ctap: UInt8 = 0x10
        package static let ctapPoll: UInt8 = 0x11
        package static let select: UInt8 = 0xA4
        package static let getResponse: UInt8 = 0xC0
    }

    package static let fidoApplet: [UInt8] = [0xA0, 0x00, 0x00, 0x06, 0x47, 0x2F, 0x00, 0x01]
    package static let chainingBit: UInt8 = 0x10
    /// In P1 of `ctap`: we understand `working`.
    package static let canPoll: UInt8 = 0x80
    /// In P1 of `ctapPoll`.
    package static let cancel: UInt8 = 0x11

    package var classByte: UInt8
    package let instruction: UInt8
    package let p1: UInt8
    package var data: [UInt8]

    /// P2 is zero in every command of FIDO.
    package init(classByte: UInt8 = 0, _ instruction: UInt8, p1: UInt8 = 0, data: [UInt8] = []) {
        self.classByte = classByte
        self.instruction = instruction
        self.p1 = p1
        self.data = data
    }

    var extended: [UInt8] {
        let body = data.isEmpty ? [] : UInt16(clamping: data.count).bigEndianBytes + data
        return [classByte, instruction, p1, 0, 0] + body + [0, 0]
    }

    /// Short commands, of which all but the last have the chaining bit and ask for no reply.
    var chain: [[UInt8]] {
        let blockSize = 240
        var rest = data[...]
        var blocks: [[UInt8]] = []
        while rest.count > blockSize {
            blocks.append(
                [classByte | Self.chainingBit, instruction, p1, 0, UInt8(blockSize)] + rest.prefix(blockSize))
            rest = rest.dropFirst(blockSize)
        }
        let body = rest.isEmpty ? [] : [UInt8(rest.count)] + rest
        return blocks + [[classByte, instruction, p1, 0] + body + [0]]
    }
}
