/* Fortran: the symmetric heap. Each routine gives a code for a failure, or on request ends the job.
 */
#include "api/fortran/fortran.h"
#include "memheap/space.h"

enum { WORD_BYTES = 4 };
enum code {
    MOVED = 1,
    DONE = 0,
    BAD_LENGTH = -1,
    NO_ROOM = -2,
    NOT_HEAP = -3,
    FREED = -4,
    INSIDE = -5
};

static enum code check_block(const void *block)
{
    static const enum code codes[] = {[MEMHEAP_BLOCK_START] = DONE,
                                      [MEMHEAP_NOT_HEAP] = NOT_HEAP,
                                      [MEMHEAP_FREED] = FREED,
                                      [MEMHEAP_INSIDE_BLOCK] = INSIDE};
    int running;
    pshmem_query_initialized(&running);
    return running ? codes[memheap_place_of(block)] : DONE; /* if not, the C routine reports it */
}

/* A block that is NULL is a new one. */
static enum code resize(void **addr, void *block, int length)
{
    if (length < 1)
        return BAD_LENGTH;
    size_t bytes = (size_t)length * WORD_BYTES;
    void *result = block ? pshmem_realloc(block, bytes) : pshmem_malloc(bytes);
    if (!result)
        return NO_ROOM;
    *addr = result;
    return block && result != block ? MOVED : DONE;
}

static int report(const char *function, enum code code, bool aborts, void *const *addr, int length)
{
    if (code >= DONE || !aborts)
        return code;
    api_fortran_name(function);
    if (code == BAD_LENGTH)
        base_fatal("length is %d; pass a number of words of at least 1", length);
    if (code == NO_ROOM)
        base_fatal("the symmetric heap has no room for %d words", length);
    base_fatal("addr %p %s; pass only what shpalloc or shpclmove gave, and free it once", *addr,
               code == NOT_HEAP ? "is outside the symmetric heap"
               : code == FREED  ? "was already freed"
                                : "is not the start of its block");
}

FORTRAN(void, shpalloc, void **addr, const int *length, int *errcode, const int *aborts)
{
    *errcode = report(__func__, resize(addr, NULL, *length), *aborts, addr, *length);
}

FORTRAN(void, shpclmove, void **addr, const int *length, int *status, const int *aborts)
{
    enum code code = check_block(*addr);
    if (code == DONE)
        code = resize(addr, *addr, *length);
    *status = report(__func__, code, *aborts, addr, *length);
}

FORTRAN(void, shpdeallc, void **addr, int *errcode, const int *aborts)
{
    enum code code = check_block(*addr);
    if (code == DONE)
        pshmem_free(*addr);
    *errcode = report(__func__, code, *aborts, addr, 0);
}
