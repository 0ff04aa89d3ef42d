#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/kdf.h>
#include <openssl/rand.h>
#include <openssl/rsa.h>
#include <openssl/x509.h>
#include <openssl/ec.h>

// The parameter is a pointer to a string that must outlive the call, which Swift would not promise.
static inline int latchkey_start_hmac(EVP_MAC_CTX *context, const EVP_MD *digest)
{
    static const unsigned char zero[1];
    OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_utf8_string("digest", (char *)EVP_MD_get0_name(digest), 0), OSSL_PARAM_construct_end()};
    return context != NULL && EVP_MAC_init(context, zero, sizeof zero, parameters);
}
