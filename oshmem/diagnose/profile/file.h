/* The profile's file. It is only ever replaced whole, by renaming a draft that lies beside it. */
#ifndef PROFILE_FILE_H
#define PROFILE_FILE_H

#include <limits.h>
#include <stddef.h>

/* oshrun's draft is the file's path with this variable's value appended. PE 0 leaves the report
 * there, because only oshrun learns whether a PE fails after shmem_finalize. */
#define PROFILE_DRAFT_VARIABLE "ISOMER_PROFILE_DRAFT"

struct profile_file {
    char path[PATH_MAX]; /* absolute, so that the program may change its folder */
    char draft[PATH_MAX + 32];
};

/* Each returns NULL or a reason. */

/* Finds the path, and proves that it can be replaced by making an empty draft. */
const char *profile_file_open(struct profile_file *file, const char *name);

const char *profile_file_write(const struct profile_file *file, const char *text, size_t bytes);

/* Renames the draft to `path`, or else removes it. */
const char *profile_file_commit(const struct profile_file *file, const char *path);

#endif
