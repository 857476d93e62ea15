/* The selector, on a made-up framework. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "base/select.h"

static const struct base_component low = {"low", 10}, high = {"high", 90}, middle = {"middle", 50};
static const struct base_framework framework = {
    "sshmem", BASE_SETTING_SSHMEM,
    (const struct base_component *const[]){&low, &high, &middle, NULL}};

static void clear_environment(void)
{
    clearenv();
}

TestSuite(select, .init = clear_environment);

static const char *refuse_those_named(const struct base_component *component, void *names)
{
    return strstr(names, component->name) ? "it is broken" : NULL;
}

/* The chosen component's name, or the error. */
static const char *choice(const char *list, char *broken)
{
    setenv("SHMEM_SSHMEM", list, 1);
    cr_assert_null(base_settings_load());
    const char *why = base_framework_check(&framework);
    const struct base_component *chosen =
        why ? NULL : base_select(&framework, refuse_those_named, broken, &why);
    return chosen ? chosen->name : why;
}

static void expect_part(const char *text, const char *part)
{
    cr_expect(strstr(text, part), "\"%s\" lacks \"%s\"", text, part);
}

Test(select, the_highest_willing_priority_wins)
{
    cr_expect_str_eq(choice("", ""), "high");
    cr_expect_str_eq(choice("", "high"), "middle");
    cr_expect_str_eq(choice("", "high middle"), "low");
}

Test(select, a_list_narrows_the_choice_and_does_not_order_it)
{
    cr_expect_str_eq(choice("low, Middle", ""), "middle");
    cr_expect_str_eq(choice("^high", ""), "middle");
    cr_expect_str_eq(choice("^high,middle", ""), "low");
    cr_expect_str_eq(choice("^mpi,high", ""), "middle"); /* there is no mpi */
}

Test(select, a_setting_moves_a_priority)
{
    setenv("SHMEM_SSHMEM_LOW_PRIORITY", "200", 1);
    cr_expect_str_eq(choice("", ""), "low");
    setenv("SHMEM_SSHMEM_LOW_PRIORITY", "first", 1);
    expect_part(choice("", ""), "SHMEM_SSHMEM_LOW_PRIORITY=\"first\" is not valid");
}

Test(select, an_unknown_name_lists_the_components)
{
    expect_part(choice("nope", ""), "\"nope\"; the components are low, high, middle");
    expect_part(choice("low,^high", ""), "^ goes once, at the start");
}

Test(select, failure_gives_every_reason)
{
    const char *why = choice("^low", "high middle");
    expect_part(why, "sshmem high: it is broken");
    expect_part(why, "sshmem middle: it is broken");
    expect_part(why, "SHMEM_SSHMEM=^low leaves no other");
}
