/* Parsing the SHMEM_* variables. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"

static void clear_environment(void)
{
    clearenv();
}

TestSuite(settings, .init = clear_environment);

static int64_t number_of(enum base_setting_id id, const char *text)
{
    setenv(base_settings[id].name, text, 1);
    const char *why = base_settings_load();
    cr_assert_null(why, "%s", why);
    return base_setting_number(id);
}

static void expect_refusal(const char *name, const char *text, const char *accepted)
{
    setenv(name, text, 1);
    const char *why = base_settings_load();
    cr_assert_not_null(why, "%s=%s was accepted", name, text);
    cr_expect(strstr(why, name) && strstr(why, text) && strstr(why, accepted), "%s", why);
    unsetenv(name);
}

Test(settings, defaults_are_valid_and_count_as_unset)
{
    cr_assert_null(base_settings_load());
    for (int id = 0; id < BASE_SETTING_COUNT; id++)
        cr_expect_not(base_values[id].set, "%s", base_settings[id].name);
    cr_expect(base_setting_on(BASE_SETTING_DIRECT));
    cr_expect_not(base_setting_on(BASE_SETTING_CHECK));
}

Test(settings, sizes_take_fractions_suffixes_and_spaces)
{
    static const struct {
        const char *text;
        int64_t bytes;
    } sizes[] = {{"4096", 4096},     {"64m", 64 << 20},        {"3.1M", 3250586},
                 {".5g", 1 << 29},   {" 1G", 1 << 30},         {"20kk", 20 << 10},
                 {"2 MiB", 2 << 20}, {"1t", INT64_C(1) << 40}, {"0", 0}};
    for (size_t i = 0; i < BASE_COUNT(sizes); i++)
        cr_expect_eq(number_of(BASE_SETTING_SYMMETRIC_SIZE, sizes[i].text), sizes[i].bytes, "%s",
                     sizes[i].text);
}

Test(settings, a_bad_value_names_the_variable_and_what_it_takes)
{
    static const char *const sizes[] = {"abc", "-1", "1x", ".", "0x10", "1e30", "nan", "9999999t"};
    for (size_t i = 0; i < BASE_COUNT(sizes); i++)
        expect_refusal("SHMEM_SYMMETRIC_SIZE", sizes[i], "such as 4096");
    expect_refusal("SMA_SYMMETRIC_SIZE", "abc", "such as 4096");
    expect_refusal("SHMEM_DIRECT", "maybe", "0 or 1");
    expect_refusal("SHMEM_TIMEOUT", "5m", "seconds");
    expect_refusal("SHMEM_SPML_UCX_BATCH", "sometimes", "auto,on,off");
    expect_refusal("SHMEM_SSHMEM_HINTS", "direct,fast", "hugepages");
}

Test(settings, letter_case_and_spaces_matter_only_in_a_path)
{
    cr_expect_eq(number_of(BASE_SETTING_DIRECT, " OFF "), 0);
    cr_expect_eq(number_of(BASE_SETTING_CHECK, "Yes"), 1);
    cr_expect_eq(number_of(BASE_SETTING_SSHMEM_HINTS, "HugePages, direct"), 3);
    cr_expect_eq(number_of(BASE_SETTING_TIMEOUT, "0.5"), 500 * BASE_MS);
    number_of(BASE_SETTING_PROFILE, "My Report.html");
    cr_expect_str_eq(base_setting_text(BASE_SETTING_PROFILE), "My Report.html");
}

Test(settings, the_standards_switches_are_on_with_any_value)
{
    cr_expect_eq(number_of(BASE_SETTING_DEBUG, ""), 1);
    cr_expect_eq(number_of(BASE_SETTING_INFO, "0"), 1);
}

Test(settings, an_older_name_counts_only_without_the_newer)
{
    setenv("SHMEM_SYMMETRIC_HEAP_SIZE", "1k", 1);
    cr_assert_null(base_settings_load());
    cr_expect_eq(base_setting_number(BASE_SETTING_SYMMETRIC_SIZE), 1024);
    setenv("SMA_SYMMETRIC_SIZE", "2k", 1);
    cr_assert_null(base_settings_load());
    cr_expect_eq(base_setting_number(BASE_SETTING_SYMMETRIC_SIZE), 2048);
    cr_expect_eq(number_of(BASE_SETTING_SYMMETRIC_SIZE, "3k"), 3072);
}
