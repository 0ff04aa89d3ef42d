import LatchkeyCoding

/// One of a key description's two lists. Tags may come in any order, and unknown ones are skipped.
struct AuthorizationList {
    enum Tag: UInt32 {
        case purpose = 1
        case noAuthRequired = 503
        case userAuthType = 504
        case allApplications = 600
        case origin = 702
        case rootOfTrust = 704
        case osVersion = 705
        case osPatchLevel = 706
        case application = 709
        case manufacturer = 716
        case model = 717
    }

    private var items: [Tag: [UInt8]] = [:]

    init(_ list: DER) throws {
        for item in try list.children() {
            guard let tag = Tag(rawValue: item.tag.number) else { continue }
            let content = try item.content(.explicit(tag.rawValue))
            if let earlier = items.updateValue(content, forKey: tag), earlier != content {
                throw MalformedInput("the key description gives two values for tag \(tag.rawValue)")
            }
        }
    }

    func has(_ tag: Tag) -> Bool { items[tag] != nil }
    func value(_ tag: Tag) throws -> DER? { try items[tag].map(DER.init(decoding:)) }

    func text(_ tag: Tag) -> String? {
        (try? value(tag)).flatMap { String(strictUTF8: $0.content) }?.printable(limit: 64)
    }
}
