// Stands in for hidapi under LD_PRELOAD: a keyboard, and a key whose path is the UDP port in FAKE_HID_PORT.
#include <hidapi/hidapi.h>

#include "loopback.h"

struct hid_device_info *hid_enumerate(unsigned short vendor, unsigned short product) {
    static struct hid_device_info key = {
        .manufacturer_string = L"Acme", .product_string = L"Cl\u00e9 \x1b[2J", .usage_page = 0xF1D0, .usage = 1};
    static struct hid_device_info keyboard = {.path = "keyboard", .usage_page = 1, .usage = 6};
    key.path = getenv("FAKE_HID_PORT");
    keyboard.next = key.path ? &key : NULL;
    return &keyboard;
}

void hid_free_enumeration(struct hid_device_info *list) {}

hid_device *hid_open_path(const char *path) { return atoi(path) ? (hid_device *)loopback_open(path) : NULL; }

void hid_close(hid_device *device) { loopback_close((int *)device); }

int hid_write(hid_device *device, const unsigned char *report, size_t size) {
    return loopback_write((int *)device, report, size);
}

int hid_read_timeout(hid_device *device, unsigned char *packet, size_t size, int milliseconds) {
    return loopback_read((int *)device, packet, size, milliseconds);
}
