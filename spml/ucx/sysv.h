/* The System V segments behind UCX's shared memory. */
#ifndef SPML_UCX_SYSV_H
#define SPML_UCX_SYSV_H

#include <stdbool.h>

/* Whether the host's limits leave every PE ample room for UCX's sysv transport. */
bool spml_sysv_is_roomy(void);

/* UCX opens its segments to the user's group. This closes those made so far. */
void spml_sysv_restrict(void);

#endif
