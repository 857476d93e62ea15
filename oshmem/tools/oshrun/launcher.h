/* Chooses the launcher for a job on several hosts, and translates our options into its own. */
#ifndef OSHRUN_LAUNCHER_H
#define OSHRUN_LAUNCHER_H

#include "tools/oshrun/hosts.h"

/* Settles options->launcher. *path, which the caller frees, is NULL only in a dry run.
 * Returns NULL or a reason. */
const char *oshrun_launcher_find(struct oshrun_options *options, char **path);

/* `hosts` have been placed; with none, the launcher decides. `exports` are names of variables. */
void oshrun_launcher_command(const struct oshrun_options *options, const struct oshrun_hosts *hosts,
                             const struct command *exports, struct command *command);

/* Whether the user's options leave the binding to the launcher, and not to the library. */
bool oshrun_launcher_binds(const struct oshrun_options *options);

#endif
