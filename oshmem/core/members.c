#include "core/members.h"

#include <stdlib.h>
#include <string.h>

#include "rte/rte.h"

int core_member_index(const struct core_members *members, int pe)
{
    if (members->list) {
        for (int i = 0; i < members->size; i++)
            if (members->list[i] == pe)
                return i;
        return -1;
    }
    int distance = pe - members->start, index = distance / members->stride;
    return distance % members->stride == 0 && index >= 0 && index < members->size ? index : -1;
}

struct core_members core_members_strided(int start, int stride, int size)
{
    struct core_members members = {.size = size, .start = start, .stride = size > 1 ? stride : 1};
    members.me = core_member_index(&members, rte_job.pe);
    return members;
}

struct core_members core_members_listed(const int *pes, int size)
{
    int stride = size > 1 ? pes[1] - pes[0] : 1, regular = 1;
    while (regular < size && pes[regular] - pes[regular - 1] == stride)
        regular++;
    if (regular >= size)
        return core_members_strided(size ? pes[0] : 0, stride, size);

    struct core_members members = {.size = size, .list = base_calloc((size_t)size, sizeof *pes)};
    memcpy(members.list, pes, (size_t)size * sizeof *pes);
    members.me = core_member_index(&members, rte_job.pe);
    return members;
}

struct core_members core_members_subset(const struct core_members *parent, int start, int stride,
                                        int size)
{
    if (!parent->list)
        return core_members_strided(core_member(parent, start),
                                    size > 1 ? stride * parent->stride : 1, size);
    int *pes = base_calloc((size_t)size, sizeof *pes);
    for (int i = 0; i < size; i++)
        pes[i] = parent->list[start + i * stride];
    struct core_members members = core_members_listed(pes, size);
    free(pes);
    return members;
}

void core_members_free(struct core_members *members)
{
    free(members->list);
    *members = (struct core_members){.me = -1, .stride = 1};
}
