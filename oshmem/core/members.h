/* Who is in a team: an ordered list of the job's PEs. An arithmetic one takes constant space. */
#ifndef CORE_MEMBERS_H
#define CORE_MEMBERS_H

#include "base/util.h"

struct core_members {
    int size;
    int me; /* this PE's index, or -1 */
    int start, stride;
    int *list; /* NULL when member i is start + i * stride */
};

BASE_INLINE int core_member(const struct core_members *members, int index)
{
    return members->list ? members->list[index] : members->start + index * members->stride;
}

/* The index of the job's PE `pe`, or -1. */
int core_member_index(const struct core_members *members, int pe);

/* Each result is released with core_members_free. */
struct core_members core_members_strided(int start, int stride, int size);
struct core_members core_members_listed(const int *pes, int size); /* copies `pes` */
/* Members start, start + stride, ... of `parent`, all of which exist. */
struct core_members core_members_subset(const struct core_members *parent, int start, int stride,
                                        int size);
void core_members_free(struct core_members *members);

#endif
