#include <sqlite3.h>

// Swift cannot call a variadic function. SQLite works the same if it refuses, as it does once it is in use.
static inline int latchkey_configure_sqlite(void)
{
    // The count of memory is kept under one lock, which every allocation takes.
    int status = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    // What undoes one write of a batch stays in memory up to this size. At the default, a sign-in's went to a file.
    return status | sqlite3_config(SQLITE_CONFIG_STMTJRNL_SPILL, 256 << 10);
}
