import LatchkeyCoding
import LatchkeyCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

private let hour: TimeInterval = 3600
private let day = 24 * hour

extension CachedDocument<AndroidStatusList> {
    /// Fetched each hour, and stale after three days without a good read.
    package static func statusList(
        from source: Source, transport: any HTTPTransport, storage: any StateStore, clock: any WallClock = SystemClock()
    ) -> CachedDocument {
        let rules = Rules(
            subject: "Android's status list", refreshInterval: hour,
            read: { text, _, _ in try AndroidStatusList(json: JSON(parsing: text.utf8)) },
            staleTime: { _, readAt in readAt + 3 * day })
        return CachedDocument(source, rules: rules, transport: transport, storage: storage, clock: clock)
    }
}

extension CachedDocument<MetadataBLOB> {
    /// Fetched each day, and stale 30 days after its `nextUpdate`, or after the last good read if it names none.
    ///
    /// The BLOB has megabytes: give the transport a limit to suit.
    package static func metadataBLOB(
        from source: Source, signer: MetadataBLOB.Signer = .fidoAlliance, transport: any HTTPTransport,
        storage: any StateStore, clock: any WallClock = SystemClock()
    ) -> CachedDocument {
        let rules = Rules(
            subject: "the FIDO metadata BLOB", refreshInterval: day,
            read: { try MetadataBLOB(jwt: $0, signer: signer, replacing: $1, at: $2) },
            staleTime: { blob, readAt in (blob.nextUpdate ?? readAt) + 30 * day })
        return CachedDocument(source, rules: rules, transport: transport, storage: storage, clock: clock)
    }
}
