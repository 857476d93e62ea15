#include "diagnose/profile/part.h"

#include <stdlib.h>
#include <string.h>

struct profile_part *profile_part_create(void)
{
    return base_calloc(1, profile_part_bytes(0));
}

void profile_part_add_routine(struct profile_part **part, const struct profile_routine *routine)
{
    size_t count = (*part)->n_routines;
    for (struct profile_routine *sum = (*part)->routines; sum < (*part)->routines + count; sum++) {
        if (sum->site == routine->site && strcmp(sum->name, routine->name) == 0) {
            sum->calls += routine->calls;
            sum->bytes += routine->bytes;
            sum->ns += routine->ns;
            sum->round_trips += routine->round_trips;
            sum->trip = BASE_MAX(sum->trip, routine->trip);
            return;
        }
    }
    *part = base_realloc(*part, 1, profile_part_bytes(count + 1));
    (*part)->routines[(*part)->n_routines++] = *routine;
}

static int slowest_first(const void *left, const void *right)
{
    const struct profile_routine *a = left, *b = right;
    return a->ns != b->ns ? (a->ns < b->ns) - (a->ns > b->ns) : strcmp(a->name, b->name);
}

void profile_part_sort(struct profile_part *part)
{
    qsort(part->routines, part->n_routines, sizeof *part->routines, slowest_first);
}

void profile_part_discount(struct profile_part *part, const char *routine, uint64_t ns)
{
    uint64_t left = ns;
    for (struct profile_routine *each = part->routines; each < part->routines + part->n_routines;
         each++) {
        uint64_t taken = strcmp(each->name, routine) == 0 ? BASE_MIN(left, each->ns) : 0;
        each->ns -= taken;
        left -= taken;
    }
    ns = BASE_MIN(ns, part->ns[PROFILE_WAITING]);
    part->ns[PROFILE_WAITING] -= ns;
    part->total_ns -= ns;
}

void profile_tallies_add(struct profile_tally *sums, const struct profile_tally *more, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sums[i].count += more[i].count;
        sums[i].bytes += more[i].bytes;
    }
}
