#include <sqlite3.h>

// The count is kept under one lock, which every allocation takes. Swift cannot call a variadic function.
static inline int latchkey_sqlite_stop_counting_memory(void)
{
    return sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}
