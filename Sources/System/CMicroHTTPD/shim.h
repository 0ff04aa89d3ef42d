#include <gnutls/gnutls.h>
#include <gnutls/x509.h>
#include <microhttpd.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

typedef void *(*LatchkeyStartCallback)(void *, const char *, struct MHD_Connection *);

// Swift cannot call a variadic function. A null certificate means plain HTTP.
static inline struct MHD_Daemon *latchkey_start_daemon(
    int listener, void *server, MHD_AccessHandlerCallback on_data,
    LatchkeyStartCallback on_start, MHD_RequestCompletedCallback on_end, MHD_NotifyConnectionCallback on_connection,
    unsigned connection_limit, size_t header_bytes,
    const char *certificate, const char *key, const char *tls_priorities)
{
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, (void *)tls_priorities},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_AUTO_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME | (certificate ? MHD_USE_TLS : 0);
    return MHD_start_daemon(
        flags, 0, NULL, NULL, on_data, server,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_URI_LOG_CALLBACK, on_start, server,
        MHD_OPTION_NOTIFY_COMPLETED, on_end, server,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        MHD_OPTION_CONNECTION_LIMIT, connection_limit,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, header_bytes,
        MHD_OPTION_ARRAY, certificate ? tls : tls + 3,
        MHD_OPTION_END);
}

static inline const struct sockaddr *latchkey_peer_address(struct MHD_Connection *connection)
{
    const union MHD_ConnectionInfo *info = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
    return info ? info->client_addr : NULL;
}

static inline int latchkey_socket(struct MHD_Connection *connection)
{
    const union MHD_ConnectionInfo *info = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    return info ? info->connect_fd : -1;
}

static inline bool latchkey_is_start(enum MHD_ConnectionNotificationCode event)
{
    return event == MHD_CONNECTION_NOTIFY_STARTED;
}

// Call it before the handshake. The credentials must outlive the connection.
static inline void latchkey_use_credentials(struct MHD_Connection *connection, gnutls_certificate_credentials_t credentials)
{
    const union MHD_ConnectionInfo *info = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION);
    if (info && info->tls_session) gnutls_credentials_set(info->tls_session, GNUTLS_CRD_CERTIFICATE, credentials);
}

static inline int latchkey_load_credentials(gnutls_certificate_credentials_t *made, const char *chain, const char *key)
{
    gnutls_datum_t chain_text = {(unsigned char *)chain, (unsigned)strlen(chain)};
    gnutls_datum_t key_text = {(unsigned char *)key, (unsigned)strlen(key)};
    int status = gnutls_certificate_allocate_credentials(made);
    return status < 0 ? status : gnutls_certificate_set_x509_key_mem(*made, &chain_text, &key_text, GNUTLS_X509_FMT_PEM);
}

static inline bool latchkey_certificate_covers(gnutls_certificate_credentials_t credentials, const char *host)
{
    gnutls_datum_t der;
    gnutls_x509_crt_t leaf;
    if (gnutls_certificate_get_crt_raw(credentials, 0, 0, &der) < 0 || gnutls_x509_crt_init(&leaf) < 0) return false;
    bool covers =
        gnutls_x509_crt_import(leaf, &der, GNUTLS_X509_FMT_DER) >= 0 && gnutls_x509_crt_check_hostname(leaf, host);
    gnutls_x509_crt_deinit(leaf);
    return covers;
}

// Returns the limit that holds afterwards.
static inline uint64_t latchkey_raise_descriptor_limit(uint64_t wanted)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return 1024;
    struct rlimit raised = {wanted < limit.rlim_max ? wanted : limit.rlim_max, limit.rlim_max};
    if (raised.rlim_cur > limit.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
    return limit.rlim_cur < wanted ? limit.rlim_cur : wanted;
}
