#include "base/select.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/message.h"

struct base_setting base_priority_setting(const struct base_framework *framework,
                                          const struct base_component *component)
{
    char name[128];
    snprintf(name, sizeof name, "SHMEM_%s_%s_PRIORITY", framework->name, component->name);
    for (char *c = name; *c; c++)
        if (*c >= 'a' && *c <= 'z')
            *c = (char)(*c - 'a' + 'A');
    return (struct base_setting){
        .name = base_reason("%s", name),
        .kind = BASE_KIND_INTEGER,
        .scope = BASE_SCOPE_JOB,
        .fallback = base_reason("%d", component->default_priority),
        .words = "",
        .help = base_reason("The priority of %s %s.", framework->name, component->name),
    };
}

static const char *read_priority(const struct base_framework *framework,
                                 const struct base_component *component, int *priority)
{
    struct base_setting setting = base_priority_setting(framework, component);
    struct base_value value;
    const char *why = base_setting_parse(&setting, getenv(setting.name), &value);
    free(value.text);
    *priority = why ? component->default_priority : (int)value.number;
    return why;
}

int base_priority(const struct base_framework *framework, const struct base_component *component)
{
    int priority;
    read_priority(framework, component, &priority);
    return priority;
}

static void append(const char **text, const char *separator, const char *more)
{
    *text = base_reason("%s%s%s", *text, **text ? separator : "", more);
}

const char *base_framework_check(const struct base_framework *framework)
{
    const char *names = "";
    for (const struct base_component *const *each = framework->components; *each; each++) {
        int priority;
        const char *why = read_priority(framework, *each, &priority);
        if (why)
            return why;
        append(&names, ", ", (*each)->name);
    }

    const char *list = base_setting_text(framework->list), *word;
    bool leave_out = *list == '^'; /* what we lack, such as Open MPI's scoll mpi, is out already */
    list += leave_out;
    for (size_t length; (length = base_next_word(&list, &word));)
        if (leave_out ? *word == '^' : base_word_index(names, word, length) < 0)
            return base_reason("%s: there is no %s component \"%.*s\"; the components are %s%s",
                               base_settings[framework->list].name, framework->name,
                               (int)BASE_MIN(length, 100), word, names,
                               *word == '^' ? ", and ^ goes once, at the start" : "");
    return NULL;
}

bool base_allowed(const struct base_framework *framework, const struct base_component *component)
{
    const char *list = base_setting_text(framework->list);
    bool leave_out = *list == '^';
    bool named = base_word_index(list + leave_out, component->name, strlen(component->name)) >= 0;
    return !*list || named != leave_out;
}

int base_candidates(const struct base_framework *framework,
                    const struct base_component *order[BASE_MAX_COMPONENTS])
{
    int priorities[BASE_MAX_COMPONENTS], count = 0;
    for (const struct base_component *const *each = framework->components; *each; each++) {
        if (!base_allowed(framework, *each))
            continue;
        int priority = base_priority(framework, *each), place = count++;
        for (; place > 0 && priorities[place - 1] < priority; place--) {
            priorities[place] = priorities[place - 1];
            order[place] = order[place - 1];
        }
        priorities[place] = priority;
        order[place] = *each;
    }
    return count;
}

const struct base_component *base_select(const struct base_framework *framework, base_ask *ask,
                                         void *argument, const char **why)
{
    const struct base_component *order[BASE_MAX_COMPONENTS];
    int count = base_candidates(framework, order);
    const char *refusals = "";
    for (int i = 0; i < count; i++) {
        const char *reason = ask(order[i], argument);
        if (!reason)
            return order[i];
        reason = base_reason("%s %s: %s", framework->name, order[i]->name, reason);
        base_debug("passing over %s", reason);
        append(&refusals, " | ", reason);
    }
    if (base_values[framework->list].set)
        append(&refusals, " | ",
               base_reason("%s=%s leaves no other", base_settings[framework->list].name,
                           base_setting_text(framework->list)));
    *why = base_reason("no %s component is usable: %s", framework->name, refusals);
    return NULL;
}
