import LatchkeyCoding

/// What a model of authenticator can do, in the numbers and bit flags of the FIDO Registry of Predefined Values.
///
/// A policy is matched against these. A client has them from the authenticator, and a server from metadata.
public struct UAFTraits: Sendable, Equatable {
    package static let tlvScheme = "UAFV1TLV"
    package static let fullAttestation: UInt16 = 0x3E07
    package static let surrogateAttestation: UInt16 = 0x3E08
    /// The `userVerification` flag which says that every named method is needed, not just one.
    package static let allMethods: UInt32 = 0x400

    public var aaid: AAID
    /// `UAFV1TLV` unless set.
    public var assertionScheme = tlvScheme
    /// `ALG_SIGN` numbers.
    public var algorithms: [UInt16]
    /// `ATTESTATION` numbers.
    public var attestationTypes: [UInt16]
    /// Zero where the methods combine in a way that flags cannot express.
    public var userVerification: UInt32
    /// `KEY_PROTECTION` flags.
    public var keyProtection: UInt16 = 1
    /// `MATCHER_PROTECTION` flags.
    public var matcherProtection: UInt16 = 1
    /// `ATTACHMENT_HINT` flags.
    public var attachmentHint: UInt32 = 1
    public var isSecondFactorOnly = false
    /// `TRANSACTION_CONFIRMATION_DISPLAY` flags. Zero means that it can show no transaction.
    public var tcDisplay: UInt16 = 0
    /// `text/plain` or `image/png`, if it has a display.
    public var tcDisplayContentType: String?
    /// A `DisplayPNGCharacteristicsDescriptor` for each kind of image that it can show.
    public var tcDisplayPNGCharacteristics: [JSON.Object] = []
    public var supportedExtensionIDs: [String] = []

    /// The other traits start as those of an internal software authenticator without a display.
    public init(aaid: AAID, algorithms: [UInt16], attestationTypes: [UInt16], userVerification: UInt32) {
        self.aaid = aaid
        self.algorithms = algorithms
        self.attestationTypes = attestationTypes
        self.userVerification = userVerification
    }

    /// Whether the display, if there is one, takes this rendering.
    package func canShow(_ transaction: UAFTransaction) -> Bool {
        guard tcDisplay != 0, transaction.contentType == tcDisplayContentType else { return false }
        guard transaction.contentType == UAFTransaction.imageType, let image = transaction.pngCharacteristics else {
            return true
        }
        return tcDisplayPNGCharacteristics.contains { PNGCharacteristics.areAlike($0, image) }
    }
}
