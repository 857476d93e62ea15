#include "spml/ucx/sysv.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

#include "host/limits.h"
#include "rte/rte.h"
#include "spml/spml.h"

/* What a PE's sysv transport takes, with a margin. */
enum { TRANSPORT_SEGMENTS = 8 };
#define TRANSPORT_BYTES (16 * BASE_MIB)

bool spml_sysv_is_roomy(void)
{
    size_t pes = (size_t)rte_job.n_local;
    struct shminfo limits;
    struct shm_info used;
    if (shmctl(0, IPC_INFO, (void *)&limits) < 0 || shmctl(0, SHM_INFO, (void *)&used) < 0)
        return false;
    return limits.shmmax >= TRANSPORT_BYTES &&
           limits.shmmni >= (size_t)used.used_ids + pes * TRANSPORT_SEGMENTS &&
           limits.shmall >= used.shm_tot + pes * TRANSPORT_BYTES / host_page_bytes();
}

/* Reads on in the list of mappings to the next SysV segment, and returns its id, or -1 at the end.
 * The id stands in the inode's column. */
static int next_segment(FILE *maps, uintptr_t *start)
{
    char line[256], inode[24];
    while (fgets(line, sizeof line, maps)) {
        if (strstr(line, " /SYSV00000000 ") && sscanf(line, "%*s %*s %*s %*s %23s", inode) == 1) {
            *start = strtoull(line, NULL, 16);
            return (int)strtol(inode, NULL, 10);
        }
    }
    return -1;
}

int spml_ucx_sysv_id(const void *address)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return -1;
    uintptr_t start;
    int id;
    while ((id = next_segment(maps, &start)) >= 0 && start != (uintptr_t)address)
        continue;
    fclose(maps);
    return id;
}

static void restrict_if_from_ucx(int id)
{
    struct shmid_ds segment;
    if (shmctl(id, IPC_STAT, &segment) == 0 && segment.shm_cpid == getpid() &&
        segment.shm_perm.mode == (SHM_DEST | 0660)) {
        segment.shm_perm.mode = 0600;
        shmctl(id, IPC_SET, &segment);
    }
}

void spml_sysv_restrict(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return;
    uintptr_t start;
    for (int id; (id = next_segment(maps, &start)) >= 0;)
        restrict_if_from_ucx(id);
    fclose(maps);
}
