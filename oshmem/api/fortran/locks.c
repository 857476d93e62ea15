/* Fortran: locks. One is a default INTEGER, which is too small for the queue that C keeps in a
 * long. So it is a ticket lock: a PE draws a ticket at the lock's home, and waits until that number
 * is served. The bits are
 *
 *     31 ... 17   16     15 ... 1     0
 *     now served  carry  next ticket  this PE holds or awaits the lock, in each PE's own copy
 *
 * Both numbers wrap. The PE that draws the last ticket clears the carry before it takes its turn,
 * so however long that PE is held up, the tickets cannot wrap again and carry into "now served".
 */
#include "api/fortran/fortran.h"
#include "base/wait.h"

enum { HELD = 1, TICKET = 1 << 1, CARRY = 1 << 16, SERVED = 1 << 17, NUMBERS = 1 << 15 };

static uint32_t served(uint32_t word)
{
    return word / SERVED;
}

static uint32_t ticket(uint32_t word)
{
    return word / TICKET % NUMBERS;
}

/* An array of locks spreads over the PEs, which agree on a variable's place in its page. */
static int home_of(const uint32_t *lock)
{
    return (int)((uintptr_t)lock % 4096 / sizeof *lock) % pshmem_n_pes();
}

/* Both return whether this PE held or awaited the lock before. */
static bool mark(uint32_t *lock)
{
    return pshmem_uint32_atomic_fetch_or(lock, HELD, pshmem_my_pe()) & HELD;
}

static bool unmark(uint32_t *lock)
{
    return pshmem_uint32_atomic_fetch_and(lock, ~(uint32_t)HELD, pshmem_my_pe()) & HELD;
}

FORTRAN(void, shmem_set_lock, uint32_t *lock)
{
    if (pshmem_n_pes() >= NUMBERS)
        FORTRAN_FATAL("Fortran's locks serve at most %d PEs", NUMBERS - 1);
    if (mark(lock))
        FORTRAN_FATAL("this PE already holds lock %p, or it did not start as 0; a lock cannot be "
                      "taken twice, so clear it first",
                      (void *)lock);
    int home = home_of(lock);
    uint32_t word = pshmem_uint32_atomic_fetch_add(lock, TICKET, home), mine = ticket(word);
    if (mine == NUMBERS - 1)
        pshmem_uint32_atomic_fetch_and(lock, ~(uint32_t)CARRY, home);
    if (served(word) != mine)
        BASE_WAIT_UNTIL(served(pshmem_uint32_atomic_fetch(lock, home)) == mine,
                        .peer = BASE_ANY_PEER);
}

FORTRAN(int, shmem_test_lock, uint32_t *lock)
{
    if (mark(lock))
        return 1;
    int home = home_of(lock);
    uint32_t word = pshmem_uint32_atomic_fetch(lock, home);
    /* The home PE's own mark may change the word while the lock stays free. */
    while (served(word) == ticket(word)) {
        uint32_t drawn = (word + TICKET) & ~(uint32_t)CARRY;
        uint32_t found = pshmem_uint32_atomic_compare_swap(lock, word, drawn, home);
        if (found == word)
            return 0;
        word = found;
    }
    unmark(lock);
    base_poll_failed();
    return 1;
}

FORTRAN(void, shmem_clear_lock, uint32_t *lock)
{
    if (!unmark(lock))
        FORTRAN_FATAL("lock %p is not held by this PE; clear only a lock that it has set",
                      (void *)lock);
    pshmem_quiet();
    /* It fetches because a plain add could sit in a batch while the next PE waits. */
    pshmem_uint32_atomic_fetch_add(lock, SERVED, home_of(lock));
}
