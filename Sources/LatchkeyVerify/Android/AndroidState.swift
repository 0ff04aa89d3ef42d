/// The facts that an `AndroidPolicy` judges.
package struct AndroidState: Sendable {
    let bootState: KeyDescription.BootState?
    let isLocked: Bool?
    let isInStrongBox: Bool
    let patchLevel: Int64?
    let osVersion: Int64?
    let appVersion: Int64?

    package init(
        bootState: KeyDescription.BootState?, isLocked: Bool?, isInStrongBox: Bool, patchLevel: Int64?,
        osVersion: Int64?, appVersion: Int64?
    ) {
        self.bootState = bootState
        self.isLocked = isLocked
        self.isInStrongBox = isInStrongBox
        self.patchLevel = patchLevel
        self.osVersion = osVersion
        self.appVersion = appVersion
    }
}
