/* Synchronisation through memory: flags, signals, atomics and locks. Every put and atomic write
 * keeps what its thread knew, for whoever sees it. */
#ifndef DIAGNOSE_RACES_FLAGS_H
#define DIAGNOSE_RACES_FLAGS_H

#include "diagnose/races/place.h"

/* After a wait, a fetching atomic, or a volatile or atomic load. The thread learns from every write
 * that was made by now, so one that came just too late to be seen can hide a race. */
void races_observe(struct races_thread *thread, struct races_place place, size_t bytes);

/* A lock is a flag at a position that is no memory. */
void races_unlock(struct races_thread *thread, struct races_place lock);
void races_lock(struct races_thread *thread, struct races_place lock);

/* Where loads are not seen, a PE may have polled any word that was written into its memory. So the
 * writer leaves what it knows in that PE's home, and the PE learns it at its next call. */
void races_assume_flag(struct races_home *home, races_ref write, uint64_t position);
void races_assume_polling(struct races_thread *thread);

#endif
