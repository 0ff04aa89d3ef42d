import LatchkeyCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

#if canImport(AuthenticationServices)
    @preconcurrency import AuthenticationServices

    /// The passkeys of iCloud Keychain and other password managers. The app needs `webcredentials:` for the RP ID.
    @MainActor
    public final class SystemPasskeys: PasskeyProvider {
        private weak var anchor: ASPresentationAnchor?
        private let usesAutoFill: Bool

        /// With `usesAutoFill`, on iOS, a sign-in shows no sheet: it waits until the user picks a passkey above the
        /// keyboard of a username field. Cancel its task before starting another.
        public init(anchor: ASPresentationAnchor? = nil, usesAutoFill: Bool = false) {
            self.anchor = anchor
            self.usesAutoFill = usesAutoFill
        }

        public func createCredential(_ options: CreationOptions, origin: String) async throws -> RegistrationResponse {
            let request = try Self.provider(options.rpID, origin).createCredentialRegistrationRequest(
                challenge: Data(options.challenge), name: options.user.name, userID: Data(options.user.id))
            request.displayName = options.user.displayName
            request.userVerificationPreference = .init(rawValue: options.userVerification.rawValue)
            if #available(iOS 17.4, macOS 14.4, *) {
                request.excludedCredentials = options.excludeCredentials.map { .init(credentialID: Data($0.id)) }
            }
            return try await PasskeySheet(anchor: anchor).perform(request, usesAutoFill: false) { credential in
                guard let made = credential as? ASAuthorizationPlatformPublicKeyCredentialRegistration,
                    let attestation = made.rawAttestationObject
                else { return nil }
                return RegistrationResponse(
                    credentialID: Array(made.credentialID), clientDataJSON: Array(made.rawClientDataJSON),
                    attestationObject: Array(attestation))
            }
        }

        public func getAssertion(_ options: RequestOptions, origin: String) async throws -> AuthenticationResponse {
            let request = try Self.provider(options.rpID, origin).createCredentialAssertionRequest(
                challenge: Data(options.challenge))
            request.userVerificationPreference = .init(rawValue: options.userVerification.rawValue)
            request.allowedCredentials = options.allowCredentials.map { .init(credentialID: Data($0.id)) }
            return try await PasskeySheet(anchor: anchor).perform(request, usesAutoFill: usesAutoFill) { credential in
                guard let signed = credential as? ASAuthorizationPlatformPublicKeyCredentialAssertion else {
                    return nil
                }
                // The headers do not promise these three.
                let (data, signature, user): (Data?, Data?, Data?) = (
                    signed.rawAuthenticatorData, signed.signature, signed.userID
                )
                guard let data, let signature else { return nil }
                return AuthenticationResponse(
                    credentialID: Array(signed.credentialID), clientDataJSON: Array(signed.rawClientDataJSON),
                    authenticatorData: Array(data), signature: Array(signature), userHandle: user.map { Array($0) })
            }
        }

        private static func provider(_ rpID: String?, _ origin: String) throws
            -> ASAuthorizationPlatformPublicKeyCredentialProvider
        {
            ASAuthorizationPlatformPublicKeyCredentialProvider(
                relyingPartyIdentifier: try WebOrigin.rpID(rpID, origin: origin))
        }
    }
#endif
