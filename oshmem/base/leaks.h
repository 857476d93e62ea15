/* Keeps other libraries' leaks out of the reports of a program that has LeakSanitizer. */
#ifndef BASE_LEAKS_H
#define BASE_LEAKS_H

#include <stdbool.h>

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the sanitizer's names, NULL without it */
__attribute__((weak, visibility("default"))) void __lsan_disable(void);
__attribute__((weak, visibility("default"))) void __lsan_enable(void);
__attribute__((weak, visibility("default"))) void __lsan_do_leak_check(void);
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

/* Whether what this thread allocates from now on may leak. Calls nest. */
static inline void base_leaks_allow(bool allow)
{
    if (__lsan_disable && __lsan_enable)
        (allow ? __lsan_disable : __lsan_enable)();
}

/* Takes the place of the check at exit. */
static inline void base_leaks_check_now(void)
{
    if (__lsan_do_leak_check)
        __lsan_do_leak_check();
}

#endif
