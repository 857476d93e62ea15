#include "scoll/queue.h"

#include <stdatomic.h>

#include "scoll/component.h"

enum { CELLS = 32 };

/* Ticket t owns cell t % CELLS on lap t / CELLS. */
struct cell {
    _Alignas(BASE_CACHE_LINE) _Atomic uint64_t turn; /* twice the lap, plus 1 while it is full */
    uint64_t bytes;
    char message[SCOLL_QUEUE_MAX_MESSAGE];
};

struct queue {
    _Alignas(BASE_CACHE_LINE) _Atomic uint64_t next_ticket;
    struct cell cells[CELLS];
};

static struct queue *own_queue;
static _Atomic uint64_t next_to_read;
static pthread_mutex_t reading = PTHREAD_MUTEX_INITIALIZER;

static uint64_t empty_turn(uint64_t ticket)
{
    return ticket / CELLS * 2;
}

size_t scoll_queue_bytes(void)
{
    return base_round_up(sizeof(struct queue), 4 * BASE_KIB);
}

void scoll_queue_start(void *own)
{
    own_queue = own;
    atomic_store(&next_to_read, 0);
}

bool scoll_queue_push(void *queue, const void *header, size_t header_bytes, const void *data,
                      size_t data_bytes)
{
    struct queue *target = queue;
    uint64_t ticket = atomic_load(&target->next_ticket);
    struct cell *cell;
    do {
        cell = &target->cells[ticket % CELLS];
        /* Acquire pairs with the reader's release, which follows its last use of the cell. A later
         * turn means that the ticket is gone, and the exchange then fetches the next. */
        if (atomic_load_explicit(&cell->turn, memory_order_acquire) < empty_turn(ticket))
            return false;
    } while (!atomic_compare_exchange_weak(&target->next_ticket, &ticket, ticket + 1));

    cell->bytes = header_bytes + data_bytes;
    memcpy(cell->message, header, header_bytes);
    scoll_copy(cell->message + header_bytes, data, data_bytes);
    /* Release pairs with the acquire in next_full_cell. */
    atomic_store_explicit(&cell->turn, empty_turn(ticket) + 1, memory_order_release);
    return true;
}

static struct cell *next_full_cell(void)
{
    /* Relaxed: outside the lock this is only a hint, and inside the lock orders it. */
    uint64_t ticket = atomic_load_explicit(&next_to_read, memory_order_relaxed);
    struct cell *cell = &own_queue->cells[ticket % CELLS];
    /* Acquire pairs with the release in scoll_queue_push. */
    uint64_t turn = atomic_load_explicit(&cell->turn, memory_order_acquire);
    return turn == empty_turn(ticket) + 1 ? cell : NULL;
}

void scoll_queue_drain(void)
{
    if (!next_full_cell() || pthread_mutex_trylock(&reading))
        return;
    for (struct cell *cell; (cell = next_full_cell());) {
        scoll_receive(cell->message, cell->bytes);
        uint64_t ticket = atomic_load_explicit(&next_to_read, memory_order_relaxed);
        /* Release pairs with the load in scoll_queue_busy. */
        atomic_store_explicit(&next_to_read, ticket + 1, memory_order_release);
        /* Release pairs with the acquire in scoll_queue_push. */
        atomic_store_explicit(&cell->turn, empty_turn(ticket + CELLS), memory_order_release);
    }
    pthread_mutex_unlock(&reading);
}

bool scoll_queue_busy(void)
{
    return atomic_load(&next_to_read) != atomic_load(&own_queue->next_ticket);
}
