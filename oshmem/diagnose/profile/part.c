#include "diagnose/profile/part.h"

#include <string.h>

struct profile_part *profile_part_create(void)
{
    return base_calloc(1, profile_part_bytes(0));
}

void profile_part_add_routine(struct profile_part **part, const struct profile_routine *routine)
{
    size_t count = (*part)->n_routines;
    for (struct profile_routine *sum = (*part)->routines; sum < (*part)->routines + count; sum++) {
        if (strcmp(sum->name, routine->name) == 0) {
            sum->calls += routine->calls;
            sum->bytes += routine->bytes;
            sum->ns += routine->ns;
            return;
        }
    }
    *part = base_realloc(*part, 1, profile_part_bytes(count + 1));
    (*part)->routines[(*part)->n_routines++] = *routine;
}

void profile_part_discount(struct profile_part *part, const char *routine, uint64_t ns)
{
    for (size_t i = 0; i < part->n_routines; i++)
        if (strcmp(part->routines[i].name, routine) == 0)
            part->routines[i].ns -= BASE_MIN(ns, part->routines[i].ns);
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
