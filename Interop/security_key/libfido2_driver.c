// Drives a software key with libfido2, which verifies each signature. Usage: libfido2_driver PORT MODEL
#include <fido.h>
#include <fido/bio.h>
#include <fido/config.h>
#include <fido/credman.h>
#include <fido/eddsa.h>
#include <fido/es256.h>
#include <fido/rs256.h>
#include <stdio.h>
#include <string.h>

#include "loopback.h"

#define EXPECT(call, wanted) expect((call), (wanted), #call, __LINE__)
#define OK(call) EXPECT(call, FIDO_OK)
#define PIN "654321"

static const unsigned char hash[32] = {1}, salts[64] = {2, [32] = 3};

static void expect(long actual, long wanted, const char *call, int line) {
    if (actual == wanted) return;
    fprintf(stderr, "line %d: %s gave %ld, not %ld\n", line, call, actual, wanted);
    exit(1);
}

static void *io_open(const char *port) { return loopback_open(port); }
static void io_close(void *handle) { loopback_close(handle); }
static int io_read(void *handle, unsigned char *packet, size_t size, int ms) {
    return loopback_read(handle, packet, size, ms) ?: -1;
}
static int io_write(void *handle, const unsigned char *report, size_t size) {
    return loopback_write(handle, report, size);
}

static fido_cred_t *make(fido_dev_t *key, unsigned char user, int algorithm, int extensions, const char *pin) {
    fido_cred_t *credential = fido_cred_new();
    OK(fido_cred_set_type(credential, algorithm));
    OK(fido_cred_set_clientdata_hash(credential, hash, sizeof hash));
    OK(fido_cred_set_rp(credential, "example.com", "Example"));
    OK(fido_cred_set_user(credential, &user, 1, "name", "Name", NULL));
    OK(fido_cred_set_extensions(credential, extensions));
    if (pin) OK(fido_cred_set_rk(credential, FIDO_OPT_TRUE));
    OK(fido_dev_make_cred(key, credential, pin));
    OK(fido_cred_x5c_len(credential) ? fido_cred_verify(credential) : fido_cred_verify_self(credential));
    return credential;
}

static void *public_key(const fido_cred_t *credential) {
    const unsigned char *bytes = fido_cred_pubkey_ptr(credential);
    size_t size = fido_cred_pubkey_len(credential);
    void *key;
    switch (fido_cred_type(credential)) {
    case COSE_ES256: OK(es256_pk_from_ptr(key = es256_pk_new(), bytes, size)); break;
    case COSE_EDDSA: OK(eddsa_pk_from_ptr(key = eddsa_pk_new(), bytes, size)); break;
    default: OK(rs256_pk_from_ptr(key = rs256_pk_new(), bytes, size));
    }
    return key;
}

static fido_assert_t *sign(fido_dev_t *key, const fido_cred_t *credential, size_t salt_size, const char *pin) {
    fido_assert_t *assertion = fido_assert_new();
    OK(fido_assert_set_clientdata_hash(assertion, hash, sizeof hash));
    OK(fido_assert_set_rp(assertion, "example.com"));
    OK(fido_assert_allow_cred(assertion, fido_cred_id_ptr(credential), fido_cred_id_len(credential)));
    if (salt_size) {
        OK(fido_assert_set_extensions(assertion, FIDO_EXT_HMAC_SECRET));
        OK(fido_assert_set_hmac_salt(assertion, salts, salt_size));
    }
    OK(fido_dev_get_assert(key, assertion, pin));
    OK(fido_assert_verify(assertion, 0, fido_cred_type(credential), public_key(credential)));
    EXPECT(fido_assert_flags(assertion, 0) & 5, pin ? 5 : 1);
    EXPECT(fido_assert_hmac_secret_len(assertion, 0), salt_size);
    return assertion;
}

static void use_pin(fido_dev_t *key) {
    int left;
    OK(fido_dev_set_pin(key, "123456", NULL));
    EXPECT(fido_dev_set_pin(key, PIN, "000000"), FIDO_ERR_PIN_INVALID);
    OK(fido_dev_get_retry_count(key, &left));
    EXPECT(left, 7);
    OK(fido_dev_set_pin(key, PIN, "123456"));
}

static void use_credentials(fido_dev_t *key) {
    const int algorithms[] = {COSE_ES256, COSE_EDDSA, COSE_RS256};
    fido_cred_t *credential;
    for (int index = 0; index < 3; index++) {
        credential = make(key, index, algorithms[index], FIDO_EXT_HMAC_SECRET, PIN);
        const unsigned char *one = fido_assert_hmac_secret_ptr(sign(key, credential, 32, PIN), 0);
        const unsigned char *two = fido_assert_hmac_secret_ptr(sign(key, credential, 64, PIN), 0);
        const unsigned char *unverified = fido_assert_hmac_secret_ptr(sign(key, credential, 32, NULL), 0);
        EXPECT(memcmp(one, two, 32), 0);
        EXPECT(memcmp(one, two + 32, 32) && memcmp(one, unverified, 32), 1);
    }
    fido_credman_rk_t *stored = fido_credman_rk_new();
    OK(fido_credman_del_dev_rk(key, fido_cred_id_ptr(credential), fido_cred_id_len(credential), PIN));
    OK(fido_credman_get_dev_rk(key, "example.com", stored, PIN));
    EXPECT(fido_credman_rk_count(stored), 2);
}

static void use_ctap21(fido_dev_t *key) {
    const fido_cred_t *credential = make(key, 9, COSE_ES256, FIDO_EXT_LARGEBLOB_KEY, PIN);
    const unsigned char *blob_key = fido_cred_largeblob_key_ptr(credential);
    // libfido2 1.12 refuses a blob that compresses to less than 16 bytes.
    const unsigned char *noise = fido_cred_pubkey_ptr(credential);
    unsigned char *blob;
    size_t size;
    OK(fido_dev_largeblob_set(key, blob_key, 32, noise, 64, PIN));
    OK(fido_dev_largeblob_get(key, blob_key, 32, &blob, &size));
    EXPECT(size == 64 && memcmp(blob, noise, size) == 0, 1);
    OK(fido_dev_set_pin_minlen(key, 6, PIN));
    EXPECT(fido_dev_set_pin(key, "12345", PIN), FIDO_ERR_PIN_POLICY_VIOLATION);
}

static void use_sensor(fido_dev_t *key) {
    fido_bio_template_t *finger = fido_bio_template_new();
    fido_bio_enroll_t *progress = fido_bio_enroll_new();
    fido_bio_template_array_t *fingers = fido_bio_template_array_new();
    OK(fido_bio_dev_enroll_begin(key, finger, progress, 10000, PIN));
    while (fido_bio_enroll_remaining_samples(progress)) OK(fido_bio_dev_enroll_continue(key, finger, progress, 10000));
    OK(fido_bio_dev_get_template_array(key, fingers, PIN));
    EXPECT(fido_bio_template_array_count(fingers), 1);
}

int main(int count, char **arguments) {
    const fido_dev_io_t io = {io_open, io_close, io_read, io_write};
    const char *model = arguments[2];
    fido_init(0);
    fido_dev_t *key = fido_dev_new();
    OK(fido_dev_set_io_functions(key, &io));
    OK(fido_dev_set_timeout(key, 30000));
    OK(fido_dev_open(key, arguments[1]));
    EXPECT(fido_dev_is_fido2(key), strcmp(model, "u2f") != 0);
    sign(key, make(key, 0, COSE_ES256, 0, NULL), 0, NULL);
    if (fido_dev_is_fido2(key)) {
        use_pin(key);
        use_credentials(key);
        if (strcmp(model, "ctap2.0") != 0) use_ctap21(key);
        if (strcmp(model, "fingerprint") == 0) use_sensor(key);
        OK(fido_dev_reset(key));
    }
    puts("done");
}
