// Preloaded into a program. Destructors run after the atexit handlers, one of which may have torn OpenSSL down.
#include <openssl/crypto.h>
#include <stdio.h>

__attribute__((destructor)) static void report(void) {
    fputs(OPENSSL_init_crypto(0, NULL) ? "OpenSSL is alive\n" : "OpenSSL is torn down\n", stderr);
}
