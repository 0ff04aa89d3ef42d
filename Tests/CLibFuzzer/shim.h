#include <sanitizer/allocator_interface.h>
#include <stdint.h>

// libFuzzer has no C header.
int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*test)(const uint8_t *data, size_t size));
