#include "scoll/tree/tree.h"

SCOLL_TREE_ALGORITHMS(SYNC);

/* The root of a series of broadcasts gets at most so many calls ahead, which bounds what the others
 * must store. */
enum { MOST_ONE_WAY_CALLS = 32 };

/* ceil(log2 size) steps, with a message from every PE in each. On 5 PEs, PE 0 tells 1, 2 and 4,
 * and hears from 4, 3 and 1. */
static void disseminate(struct team *team)
{
    scoll_begin_round(team);
    for (int distance = 1; distance < team->size; distance *= 2)
        scoll_exchange(team, 0, scoll_around(team, distance), NULL, 0,
                       scoll_around(team, -distance), NULL, 0);
}

/* Up an n-ary tree and down again: as many steps, but only two messages for each PE. */
static void fan_in_and_out(struct team *team)
{
    const struct scoll_links *tree = scoll_tree_links(team, SCOLL_NARY, 0);
    scoll_begin_round(team);
    for (int i = 0; i < tree->n_children; i++)
        scoll_take(team, tree->children[i], 0, NULL, 0);
    if (tree->parent >= 0)
        scoll_exchange(team, 0, tree->parent, NULL, 0, tree->parent, NULL, 0);
    for (int i = 0; i < tree->n_children; i++)
        scoll_send(team, tree->children[i], 0, NULL, 0);
}

static void synchronise(struct team *team)
{
    int algorithm =
        scoll_tree_pick(BASE_SETTING_SCOLL_TREE_SYNC, team->size <= 4 ? dissemination : nary);
    if (algorithm == dissemination)
        disseminate(team);
    else
        fan_in_and_out(team);
    team->one_way_calls = 0;
}

void scoll_tree_sync(struct scoll_module *module, enum scoll_operation operation,
                     const struct scoll_call *call)
{
    (void)operation;
    (void)call;
    synchronise(module->team);
}

void scoll_tree_limit_lead(struct team *team)
{
    if (++team->one_way_calls == MOST_ONE_WAY_CALLS)
        synchronise(team);
}
