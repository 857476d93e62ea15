/* Vector clocks. A thread's clock says how much it knows of three kinds of counter:
 *
 *   - each thread's ticks. An access has its thread's tick, so whoever knows that tick comes after
 *     the call that made the access;
 *   - each PE's quiets, and
 *   - the deliveries that were seen in each PE's memory. A put is complete only for whoever also
 *     knows of the quiet, or of the delivery, that is stamped on it.
 *
 * A release hands on a snapshot of the clock, and an acquire learns from it. */
#ifndef DIAGNOSE_RACES_CLOCK_H
#define DIAGNOSE_RACES_CLOCK_H

#include "diagnose/races/home.h"

struct races_thread {
    unsigned index; /* of its ticks in the clocks */
    races_tick *clock;
    bool released;    /* others may know the present tick, so what happens next needs a new one */
    uint32_t version; /* changes when it learns */
    struct {
        races_ref snapshot;
        uint32_t version;
    } * latest; /* for each home */

    uint32_t collectives;        /* how many it has left */
    const char *last_collective; /* for a cure: the routine, and the clock after it */
    bool last_collective_quiets;
    races_tick *last_collective_clock;
    uint64_t records;       /* how many it has made since its last collective */
    unsigned inbox_version; /* that of its home's inbox, when it last learned from it */

    /* program.c skips accesses by these, until `turn` changes with the next call or release. */
    atomic_uint turn;
    _Atomic uint64_t repeats[1 << 9];
    atomic_uint samples[1 << 9];
};

static inline unsigned races_quiets(int pe)
{
    return 2 * (unsigned)pe;
}

static inline unsigned races_deliveries(int pe)
{
    return 2 * (unsigned)pe + 1;
}

/* The PE's first thread, and another. */
struct races_thread *races_first_thread(void);
struct races_thread *races_new_thread(void);

static inline races_tick races_now(unsigned counter)
{
    /* Relaxed: whatever makes a value matter to a reader has passed through a lock since. */
    return atomic_load_explicit(&races_host->now[counter].tick, memory_order_relaxed);
}

/* Counts one more, and returns the count. */
races_tick races_count(unsigned counter);

static inline bool races_knows(const struct races_thread *thread, unsigned counter, races_tick tick)
{
    return thread->clock[counter] >= tick ||
           atomic_load_explicit(&races_host->blind, memory_order_relaxed);
}

/* Before an access that is complete when it is made. */
void races_pass_release(struct races_thread *thread);

void races_learn(struct races_thread *thread, unsigned counter, races_tick tick);
void races_learn_all(struct races_thread *thread, const races_tick *clock, unsigned width);

/* After a synchronisation whose other half is hidden: all that has happened on the host. */
void races_learn_everything(struct races_thread *thread);

/* What a thread knew when it released. */
struct races_release {
    races_ref snapshot; /* all but its own tick, so that many releases can share one */
    uint32_t thread;
    races_tick tick;
};

/* Each result is given up with races_release_drop. */
struct races_release races_release(struct races_thread *thread, struct races_home *home);
struct races_release races_release_copy(struct races_home *home, struct races_release release);
void races_release_drop(struct races_home *home, struct races_release release);

void races_acquire(struct races_thread *thread, struct races_home *home,
                   struct races_release release);

/* The same for a clock that is no thread's. Returns whether it has changed. */
bool races_merge(struct races_home *home, races_tick *clock, struct races_release release);

#endif
