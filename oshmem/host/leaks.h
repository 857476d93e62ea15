/* Keeps other libraries' leaks out of the reports of a program that has LeakSanitizer. */
#ifndef HOST_LEAKS_H
#define HOST_LEAKS_H

#include <stdbool.h>

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the sanitizer's names, NULL without it */
__attribute__((weak, visibility("default"))) void __lsan_disable(void);
__attribute__((weak, visibility("default"))) void __lsan_enable(void);
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

static inline bool host_leaks_checked(void)
{
    return __lsan_disable && __lsan_enable;
}

/* Whether what this thread allocates from now on may leak. Calls nest. */
static inline void host_leaks_allow(bool allow)
{
    if (host_leaks_checked())
        (allow ? __lsan_disable : __lsan_enable)();
}

#endif
