/* Locks: first come, first served, with each waiter spinning on its own memory. */
#ifndef CORE_LOCK_H
#define CORE_LOCK_H

#include <stdbool.h>

void core_lock_set(long *lock);
bool core_lock_try(long *lock);
void core_lock_clear(long *lock);

#endif
