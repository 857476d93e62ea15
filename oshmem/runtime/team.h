/* Teams: their table, and the collective steps that make and destroy them. */
#ifndef RUNTIME_TEAM_H
#define RUNTIME_TEAM_H

#include "core/handles.h"
#include "scoll/scoll.h"

enum {
    RUNTIME_TEAM_WORLD = 1,
    RUNTIME_TEAM_SHARED,
    RUNTIME_TEAM_NODE,
    RUNTIME_TEAM_FAREWELL, /* exists only during shut-down */
    RUNTIME_FIRST_TEAM,
};

struct runtime_team {
    struct core_handle handle; /* its value is the shmem_team_t */
    struct core_members members;
    struct scoll_team *scoll;
    int num_contexts;
    void *topology; /* NULL, or a grid or graph that is freed with the team */
    void (*topology_free)(void *topology);
};

extern BASE_HIDDEN struct runtime_team runtime_teams[2 * SCOLL_MAX_TEAMS];

static inline struct runtime_team *runtime_world(void)
{
    return &runtime_teams[RUNTIME_TEAM_WORLD];
}

/* Ends the job, saying why `handle` is no team. */
_Noreturn void runtime_team_reject(uintptr_t handle);

/* The team behind a handle. Any other value, SHMEM_TEAM_INVALID too, ends the job. */
static inline struct runtime_team *runtime_team(uintptr_t handle)
{
    struct runtime_team *team = &runtime_teams[handle % BASE_COUNT(runtime_teams)];
    if (BASE_UNLIKELY(!core_handle_is(&team->handle, handle)))
        runtime_team_reject(handle);
    return team;
}

/* Collective over `parent`. Each PE passes the members of the team that it joins, which this call
 * takes over, or members with `me` of -1 to join none; *child is then NULL. `digest` is a hash of
 * the arguments that must be equal everywhere. It returns false on all PEs, having made nothing, if
 * any passes `valid` false or another digest, or has no room for one more team. */
bool runtime_team_create(struct runtime_team *parent, struct core_members members, bool valid,
                         uint64_t digest, struct runtime_team **child);

/* Collective over the team. It destroys the team's contexts. */
void runtime_team_destroy(struct runtime_team *team);

/* Collective: each of `count` words becomes the largest that any member passed. */
void runtime_team_max(struct runtime_team *team, uint64_t *words, size_t count);

/* Collective: `all` receives `bytes` from each member, in team order. Any memory will do. */
void runtime_team_gather(struct runtime_team *team, void *all, const void *mine, size_t bytes);

/* Make and free the predefined teams. Stopping frees every other team too. */
void runtime_teams_start(bool heap_is_direct);
void runtime_teams_stop(void);

/* Returns once every PE has called it. No collective of the program can be mistaken for it. */
void runtime_teams_farewell(void);

#endif
