#include <microhttpd.h>

// Swift cannot call a variadic function. A null certificate means plain HTTP.
static inline struct MHD_Daemon *latchkey_start_daemon(
    int listener, void *server, MHD_AccessHandlerCallback on_data,
    void *(*on_start)(void *, const char *, struct MHD_Connection *), MHD_RequestCompletedCallback on_end,
    unsigned connection_limit, unsigned idle_seconds, size_t header_bytes,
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
        MHD_OPTION_CONNECTION_LIMIT, connection_limit,
        MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, header_bytes,
        MHD_OPTION_ARRAY, certificate ? tls : tls + 3,
        MHD_OPTION_END);
}

static inline const struct sockaddr *latchkey_peer_address(struct MHD_Connection *connection)
{
    const union MHD_ConnectionInfo *info = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
    return info ? info->client_addr : NULL;
}
