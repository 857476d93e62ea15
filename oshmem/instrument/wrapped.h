/* The routines of libc whose accesses are seen. oshcc tells the compiler not to inline them, and
 * the linker to send the program's calls to the __wrap_ forms in strings.c. */
#ifndef INSTRUMENT_WRAPPED_H
#define INSTRUMENT_WRAPPED_H

#define INSTRUMENT_WRAPPED                                                                   \
    "memcpy", "memmove", "mempcpy", "memset", "bzero", "memcmp", "bcmp", "strlen", "strcpy", \
        "stpcpy", "strncpy", "strcat", "strcmp", "strncmp"

#endif
