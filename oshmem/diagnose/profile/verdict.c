/* Numbers are printed from integers, since the program's locale may have a decimal comma. */
#include "diagnose/profile/verdict.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/message.h"

static int percent(uint64_t part, uint64_t whole)
{
    return whole ? (int)(100 * (double)part / (double)whole + 0.5) : 0;
}

static const char *duration(uint64_t ns)
{
    uint64_t unit = ns >= BASE_SECOND ? BASE_SECOND : ns >= BASE_MS ? BASE_MS : BASE_US;
    uint64_t tenths = (ns + unit / 20) / (unit / 10);
    const char *name = unit == BASE_SECOND ? "s" : unit == BASE_MS ? "ms" : "µs";
    return base_reason("%" PRIu64 ".%" PRIu64 " %s", tenths / 10, tenths % 10, name);
}

static const char *what_dominates(const struct profile_part *sum)
{
    bool waits = sum->ns[PROFILE_WAITING] > sum->ns[PROFILE_COMMUNICATING];
    enum profile_activity activity = waits ? PROFILE_WAITING : PROFILE_COMMUNICATING;
    const char *name = waits ? "waiting" : "communicating";
    uint64_t computing = sum->total_ns - sum->ns[PROFILE_WAITING] - sum->ns[PROFILE_COMMUNICATING];
    int share = percent(sum->ns[activity], sum->total_ns);

    const struct profile_routine *top = sum->routines, *end = top + sum->n_routines;
    while (top < end && top->activity != activity)
        top++;
    const char *routine = top < end ? base_reason(", led by %s", top->name) : "";
    if (top < end && top->bytes)
        routine = base_reason("%s at %s a call", routine, base_size_text(top->bytes / top->calls));

    if (computing >= sum->ns[activity])
        return base_reason("Computing dominates, with %d%% of the PEs' time; %d%% goes to %s%s.",
                           percent(computing, sum->total_ns), share, name, routine);
    return base_reason("%s dominates, with %d%% of the PEs' time%s.",
                       waits ? "Waiting" : "Communicating", share, routine);
}

static uint64_t busy_ns(const struct profile_part *part)
{
    return part->total_ns - part->ns[PROFILE_WAITING];
}

static int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static uint64_t median_busy_ns(const struct profile_job *job)
{
    uint64_t *times = base_calloc((size_t)job->n_pes, sizeof *times);
    for (int pe = 0; pe < job->n_pes; pe++)
        times[pe] = busy_ns(job->parts[pe]);
    qsort(times, (size_t)job->n_pes, sizeof *times, ascending);
    uint64_t median = times[(job->n_pes - 1) / 2];
    free(times);
    return median;
}

/* A straggler is busy for longer than the median PE by a fifth of its run, and by more than the
 * scheduler's noise. */
static const char *who_straggles(const struct profile_job *job, int *straggler)
{
    uint64_t median = median_busy_ns(job), longest = 0;
    int stragglers = 0;
    for (int pe = 0; pe < job->n_pes; pe++) {
        uint64_t busy = busy_ns(job->parts[pe]);
        if (busy < median + BASE_MAX(job->parts[pe]->total_ns / 5, 10 * BASE_MS))
            continue;
        stragglers++;
        if (busy > longest) {
            longest = busy;
            *straggler = pe;
        }
    }
    if (!stragglers)
        return job->n_pes > 1 ? " No PE is busy for much longer than the median." : "";
    return base_reason(" PE %d is the %s: it is busy for %s, and the median PE for %s.", *straggler,
                       stragglers > 1 ? base_reason("slowest of %d stragglers", stragglers)
                                      : "straggler",
                       duration(longest), duration(median));
}

struct profile_verdict profile_judge(const struct profile_job *job, const struct profile_part *sum)
{
    struct profile_verdict verdict = {.straggler = -1};
    size_t used = (size_t)snprintf(verdict.text, sizeof verdict.text, "%s", what_dominates(sum));
    snprintf(verdict.text + used, sizeof verdict.text - used, "%s",
             who_straggles(job, &verdict.straggler));
    return verdict;
}
