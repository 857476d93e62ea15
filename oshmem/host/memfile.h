/* Memory that other processes of the same user and host can map. It has no name in any file
 * system, so it disappears with its last user, however that one ends. */
#ifndef HOST_MEMFILE_H
#define HOST_MEMFILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What another process needs to open the file, for as long as its owner keeps `fd` open. */
struct host_memfile {
    int32_t pid, fd;
    uint64_t inode; /* tells a process of the same number in another namespace from the owner */
};

/* `flags` are memfd_create's. These return NULL or a reason. */
const char *host_memfile_create(struct host_memfile *file, const char *name, size_t bytes,
                                unsigned flags);
/* *view comes in as where the caller would like it, or NULL. */
const char *host_memfile_map(const struct host_memfile *file, size_t offset, size_t bytes,
                             void **view);

/* For the owner. The program may have closed the descriptor, and opened a file of its own under the
 * same number, which these leave alone. */
bool host_memfile_is_open(const struct host_memfile *file);
void host_memfile_close(const struct host_memfile *file);

#endif
