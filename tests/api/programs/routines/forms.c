#include "forms.h"

#include <complex.h>

/* Converting to a real type drops the imaginary part, so only the complex types get one. */
#define DEFINE_TYPE(name, T, unused)                                                   \
    static void store_##name(void *array, size_t index, long value)                    \
    {                                                                                  \
        ((T *)array)[index] = (T)value + (T)((double)(value % 2 ? 0 : value / 2) * I); \
    }                                                                                  \
    static number load_##name(const void *array, size_t index)                         \
    {                                                                                  \
        return ((const T *)array)[index];                                              \
    }                                                                                  \
    const struct type type_##name = {sizeof(T), store_##name, load_##name};
ISOMER_ARITHMETIC_TYPES(DEFINE_TYPE, ~)

struct forms forms_between(enum op first, enum op last)
{
    extern const struct form *const __start_form_list[], *const __stop_form_list[];
    const char *spelling = getenv("SPELLING");
    struct forms forms = {0};
    for (const struct form *const *form = __start_form_list; form < __stop_form_list; form++) {
        if ((*form)->op < first || (*form)->op > last ||
            strcmp((*form)->spelling, spelling ? spelling : "typed") != 0)
            continue;
        CHECK(forms.count < MAX_FORMS);
        forms.at[forms.count++] = *form;
    }
    CHECK(forms.count > 0);
    return forms;
}

void for_each_route(void (*check)(const struct route *route))
{
    shmem_ctx_t plain, reversed;
    CHECK_EQ(shmem_ctx_create(0, &plain), 0);
    CHECK_EQ(shmem_team_create_ctx(reversed_team, 0, &reversed), 0);
    const struct route routes[] = {{SHMEM_CTX_INVALID, right, arena[HEAP], 0},
                                   {SHMEM_CTX_INVALID, right, arena[GLOBALS], 1},
                                   {plain, right, arena[GLOBALS], 2},
                                   {reversed, npes - 1 - right, arena[HEAP], 3}};
    for (size_t i = 0; i < COUNT(routes); i++) {
        check(&routes[i]);
        shmem_barrier_all();
    }
    shmem_ctx_destroy(plain);
    shmem_ctx_destroy(reversed);
}

void check_elements(const struct form *form, const void *actual, const void *expected, size_t count)
{
    if (memcmp(actual, expected, count * form->type->width) == 0)
        return;
    /* The bytes may differ in a long double's padding, or in the sign of a zero. */
    for (size_t i = 0; i < count; i++) {
        number is = form->type->load(actual, i), wanted = form->type->load(expected, i);
        CHECK_THAT(is == wanted, "%s: element %zu of %zu is %.20Lg%+Lgi, not %.20Lg%+Lgi",
                   form->name, i, count, creall(is), cimagl(is), creall(wanted), cimagl(wanted));
    }
}
