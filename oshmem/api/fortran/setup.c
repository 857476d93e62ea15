/* Fortran: start-up, shut-down and queries. */
#include <string.h>

#include "api/fortran/fortran.h"

void api_fortran_name(const char *function)
{
    base_routine = base_reason("%.*s", (int)strlen(function) - 2, function + 1);
}

#define JOB_QUERY(name, routine) \
    FORTRAN(int, name, void)     \
    {                            \
        return routine();        \
    }
JOB_QUERY(shmem_my_pe, pshmem_my_pe)
JOB_QUERY(shmem_n_pes, pshmem_n_pes)
JOB_QUERY(my_pe, pshmem_my_pe)
JOB_QUERY(num_pes, pshmem_n_pes)

FORTRAN(void, shmem_init, void)
{
    pshmem_init();
}

FORTRAN(void, start_pes, const int *npes)
{
    pstart_pes(*npes);
}

FORTRAN(void, shmem_finalize, void)
{
    pshmem_finalize();
}

FORTRAN(void, shmem_global_exit, const int *status)
{
    pshmem_global_exit(*status);
}

FORTRAN(int, shmem_pe_accessible, const int *pe)
{
    return pshmem_pe_accessible(*pe);
}

FORTRAN(int, shmem_addr_accessible, const void *addr, const int *pe)
{
    return pshmem_addr_accessible(addr, *pe);
}

FORTRAN(void *, shmem_ptr, const void *dest, const int *pe)
{
    return pshmem_ptr(dest, *pe);
}

FORTRAN(void, shmem_info_get_version, int *major, int *minor)
{
    pshmem_info_get_version(major, minor);
}

/* The compiler adds the string's length, and expects blanks after the text. */
FORTRAN(void, shmem_info_get_name, char *name, size_t length)
{
    char text[SHMEM_MAX_NAME_LEN];
    pshmem_info_get_name(text);
    memset(name, ' ', length);
    memcpy(name, text, strnlen(text, length));
}

#define CACHE_ROUTINES(whole, line) \
    FORTRAN(void, whole, void)      \
    {                               \
        p##whole();                 \
    }                               \
    FORTRAN(void, line, void *dest) \
    {                               \
        p##line(dest);              \
    }
CACHE_ROUTINES(shmem_clear_cache_inv, shmem_clear_cache_line_inv)
CACHE_ROUTINES(shmem_set_cache_inv, shmem_set_cache_line_inv)
CACHE_ROUTINES(shmem_udcflush, shmem_udcflush_line)
