// pcsc-lite includes its own headers without their folder.
#include <PCSC/wintypes.h>
