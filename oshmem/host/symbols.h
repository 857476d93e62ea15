/* What the dynamic loader has put ahead of this library. */
#ifndef HOST_SYMBOLS_H
#define HOST_SYMBOLS_H

#include <stdbool.h>

/* Whether the executable, or a library that is searched before this one, defines a name that starts
 * with `prefix`. */
bool host_defined_earlier(const char *prefix);

#endif
