/* The options of Open MPI's launchers and of Hydra that oshrun does not have by that name. */
#ifndef OSHRUN_FOREIGN_H
#define OSHRUN_FOREIGN_H

#include <stddef.h>

/* One that is taken has an `option`, and one that is refused has `advice`. One with neither asks
 * for what oshrun does anyway. */
struct oshrun_foreign {
    const char *names;
    const char *option; /* ours */
    const char *value;  /* for ours, where each % takes a word; NULL leaves the words to ours */
    const char *advice;
};

/* The last has no names. */
extern const struct oshrun_foreign oshrun_foreign_options[];

#endif
