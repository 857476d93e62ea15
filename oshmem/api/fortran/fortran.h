/* What the Fortran routines of OpenSHMEM 1.4 share. Each passes its call on to a C routine.
 *
 * Fortran passes every argument by address. Its compilers put a name in lower case and add an
 * underscore, and their default INTEGER, LOGICAL and REAL have 4 bytes. */
#ifndef API_FORTRAN_H
#define API_FORTRAN_H

#include <pshmem.h>

#include "base/message.h"

/* Begins the definition of a routine, which has a profiling twin as those of C do. */
#define FORTRAN(Result, name, ...)                                          \
    __attribute__((visibility("default"))) Result p##name##_(__VA_ARGS__);  \
    extern __typeof__(p##name##_) name##_                                   \
        __attribute__((weak, alias("p" #name "_"), visibility("default"))); \
    Result p##name##_(__VA_ARGS__)

/* Ends the job with a message about the routine that FORTRAN() began. */
#define FORTRAN_FATAL(...) (api_fortran_name(__func__), base_fatal(__VA_ARGS__))
void api_fortran_name(const char *function);

/* The value of an argument that counts elements. */
#define FORTRAN_COUNT(count)            \
    (*(count) >= 0 ? (size_t) * (count) \
                   : (FORTRAN_FATAL(#count " is %d; pass a count of at least 0", *(count)), 0UL))

#endif
