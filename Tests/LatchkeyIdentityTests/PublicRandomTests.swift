import LatchkeySupport
import Testing

@Suite struct PublicRandomTests {
    @Test func noBytesAreGivenOutTwice() {
        let sizes = (0..<1000).map { [12, 16, 2000][$0 % 3] }
        let drawn = sizes.map(PublicRandom.bytes)
        #expect(drawn.map(\.count) == sizes)
        #expect(Set(drawn.map { $0.suffix(12) }).count == sizes.count)
    }

    @Test func anIDStartsWithItsTimeAndEndsAtRandom() {
        let before = UniqueID.milliseconds
        let ids = (0..<200).map { _ in UniqueID.make() }
        #expect(ids.allSatisfy { $0.count == 16 && UniqueID.milliseconds(in: $0) >= before })
        #expect(ids.allSatisfy { UniqueID.milliseconds(in: $0) <= UniqueID.milliseconds })
        #expect(Set(ids.map { $0.suffix(10) }).count == ids.count)
    }
}
