#include <sqlite3.h>

// Swift cannot call a variadic function. SQLite works the same if it refuses, as it does once it is in use.
static inline int latchkey_configure_sqlite(void)
{
    // The count of memory is kept under one lock, which every allocation takes.
    int status = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    // What undoes one write of a batch stays in memory up to this size. The default is too small for a sign-in's.
    // Past it, SQLite writes that much to a file in one call, which must be under 128 KiB.
    return status | sqlite3_config(SQLITE_CONFIG_STMTJRNL_SPILL, 127 << 10);
}
