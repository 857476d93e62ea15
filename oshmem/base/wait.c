#include "base/wait.h"

#include <sched.h>

/* About 10 microseconds of spinning covers a neighbour that is running. */
enum { SPINS = 400 };
#define YIELD_NS (2 * BASE_MS)
#define LONGEST_SLEEP_NS (4 * BASE_MS)
#define WATCH_INTERVAL_NS (20 * BASE_MS)

struct base_wait_hooks base_wait_hooks;

static inline void relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void nap(uint64_t ns)
{
    void (*sleep_hook)(uint64_t) = base_wait_hooks.sleep;
    struct timespec duration = base_timespec(ns);
    if (sleep_hook)
        sleep_hook(ns);
    else
        nanosleep(&duration, NULL);
}

/* Runs on its own clock, so that a PE kept busy serving others is watched too. */
static void watch(struct base_wait *wait, uint64_t now)
{
    if (!wait->next_watch_ns) {
        wait->watched_since_ns = now;
        wait->next_watch_ns = now + YIELD_NS;
    } else if (now >= wait->next_watch_ns && base_wait_hooks.watch) {
        wait->next_watch_ns = now + WATCH_INTERVAL_NS;
        wait->watched = true;
        base_wait_hooks.watch(wait);
    }
}

void base_wait_step(struct base_wait *wait)
{
    bool worked = base_progress();
    if (!worked && wait->spins < SPINS && !base_wait_hooks.crowded) {
        wait->spins++;
        relax();
        return;
    }

    uint64_t now = base_now_ns();
    watch(wait, now);
    if (worked || !wait->idle_since_ns)
        wait->idle_since_ns = now;
    if (worked) {
        wait->spins = 0; /* the next request is probably on its way */
        return;
    }
    uint64_t idle = now - wait->idle_since_ns;
    if (idle < YIELD_NS)
        sched_yield();
    else /* oversleeps by at most a small part of the time already waited */
        nap(BASE_MIN(idle / 32, LONGEST_SLEEP_NS));
}

void base_poll_failed(void)
{
    if (!base_progress() && base_wait_hooks.crowded)
        sched_yield();
}
