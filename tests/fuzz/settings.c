/* libFuzzer target for sizes and settings: the input is the value of each setting in turn. */
#include <stdlib.h>
#include <string.h>

#include "base/message.h"
#include "base/select.h"
#include "base/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

/* A refusal names the variable. What is accepted is in range, and reads the same a second time. */
static void parse(const struct base_setting *setting, const char *text)
{
    struct base_value value, again;
    const char *why = base_setting_parse(setting, text, &value);
    if (why && !strstr(why, setting->name))
        abort();
    if (!why) {
        if (base_setting_parse(setting, value.text, &again) || again.number != value.number ||
            (value.number < 0 && setting->kind != BASE_KIND_INTEGER))
            abort();
        if (setting->kind == BASE_KIND_SIZE && !*base_size_text((size_t)value.number))
            abort();
        free(again.text);
    }
    free(value.text);
}

static void select_with(const char *text)
{
    static const struct base_component a = {.name = "a", .default_priority = 1},
                                       ab = {.name = "ab"};
    static const struct base_component *const components[] = {&a, &ab, NULL};
    static const struct base_framework framework = {
        .name = "spml", .list = BASE_SETTING_SPML, .components = components};

    struct base_setting priority = base_priority_setting(&framework, &a);
    priority.name = "SHMEM_SPML_A_PRIORITY"; /* the original lasts only as long as a reason */
    parse(&priority, text);

    struct base_value *list = &base_values[framework.list];
    base_setting_parse(&base_settings[framework.list], text, list);
    const struct base_component *order[BASE_MAX_COMPONENTS];
    if (!base_framework_check(&framework) && base_candidates(&framework, order) == 2 &&
        order[0] != &a)
        abort();
    free(list->text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    char *text = memcpy(base_calloc(bytes + 1, 1), data, bytes);
    for (size_t i = 0; i < BASE_SETTING_COUNT; i++)
        parse(&base_settings[i], text);
    select_with(text);
    free(text);
    base_reasons_free();
    return 0;
}
