import LatchkeyCoding
import LatchkeyIdentity
import LatchkeyStore
import LatchkeySupport

extension ClientTerms {
    init(reader: SettingsReader) throws {
        let isLimited = try reader.optional("allowed_groups", .strings) != nil
        let groups = try reader.parsedList("allowed_groups", User.checkedGroup)
        guard !isLimited || !groups.isEmpty else {
            throw reader.error("allowed_groups", "is empty; name a group, or remove it to admit every user")
        }
        self.init(
            allowedGroups: isLimited ? groups : nil,
            lifetimes: try reader.section("lifetimes", Lifetimes.OfTokens.init(reader:)))
    }
}
