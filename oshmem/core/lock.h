/* Locks: first come, first served, with each waiter spinning on its own memory. */
#ifndef CORE_LOCK_H
#define CORE_LOCK_H

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

void core_lock_set(long *lock);
bool core_lock_try(long *lock);
void core_lock_clear(long *lock);

/* How a PE tells the hang report what it waits for: the lock's position, and the PE before it. */
#define CORE_LOCK_QUEUING "waiting for lock %" PRIx64 " behind PE %d"

/* That text for a PE whose attempt has failed. It stays as it is if the lock is free by now. */
void core_lock_describe(const void *lock, char *text, size_t room);

#endif
