/* The one selector behind all frameworks. */
#ifndef BASE_SELECT_H
#define BASE_SELECT_H

#include "base/settings.h"

enum { BASE_MAX_COMPONENTS = 16 };

/* The first member of every component, so that a pointer to it is a pointer to the component. */
struct base_component {
    const char *name;
    int default_priority;
};

struct base_framework {
    const char *name;
    enum base_setting_id list;                      /* the user's choice of components */
    const struct base_component *const *components; /* ends with NULL */
};

/* NULL for yes, or the reason for no. */
typedef const char *base_ask(const struct base_component *component, void *argument);

/* Checks the user's list and priorities. Returns NULL, or a reason that names the variable. */
const char *base_framework_check(const struct base_framework *framework);

/* Describes SHMEM_<FRAMEWORK>_<COMPONENT>_PRIORITY. */
struct base_setting base_priority_setting(const struct base_framework *framework,
                                          const struct base_component *component);

int base_priority(const struct base_framework *framework, const struct base_component *component);

/* Whether the user's list lets the component be asked. */
bool base_allowed(const struct base_framework *framework, const struct base_component *component);

/* Fills `order` with the allowed components, highest priority first, and returns their number.
 * It reads the environment, so keep the answer out of hot paths. */
int base_candidates(const struct base_framework *framework,
                    const struct base_component *order[BASE_MAX_COMPONENTS]);

/* Asks the candidates in turn and returns the first that says yes. With none, it returns NULL and
 * sets *why to all their reasons. */
const struct base_component *base_select(const struct base_framework *framework, base_ask *ask,
                                         void *argument, const char **why);

#endif
