// CTAPHID packets as datagrams on loopback.
#include <arpa/inet.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

static int *loopback_open(const char *port) {
    struct sockaddr_in address = {AF_INET, htons(atoi(port)), {htonl(INADDR_LOOPBACK)}};
    int *handle = malloc(sizeof *handle);
    *handle = socket(AF_INET, SOCK_DGRAM, 0);
    if (connect(*handle, (struct sockaddr *)&address, sizeof address) != 0) abort();
    return handle;
}

static void loopback_close(int *handle) {
    close(*handle);
    free(handle);
}

// Returns 0 if nothing came in time.
static int loopback_read(int *handle, unsigned char *packet, size_t size, int milliseconds) {
    struct pollfd request = {*handle, POLLIN, 0};
    return poll(&request, 1, milliseconds) == 1 ? recv(*handle, packet, size, 0) : 0;
}

// A report starts with its ID, which must be 0 and is not sent.
static int loopback_write(int *handle, const unsigned char *report, size_t size) {
    return size == 65 && report[0] == 0 && send(*handle, report + 1, 64, 0) == 64 ? 65 : -1;
}
