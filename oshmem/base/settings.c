#include "base/settings.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "base/message.h"

#define ROW(name, kind, fallback, words, scope, help) \
    {"SHMEM_" #name, BASE_KIND_##kind, BASE_SCOPE_##scope, fallback, words, help},
const struct base_setting base_settings[] = {BASE_SETTINGS(ROW)};
struct base_value base_values[BASE_SETTING_COUNT];

/* Older names, which count only when the setting's own is unset. */
static const struct {
    enum base_setting_id id;
    const char *name;
} aliases[] = {
    {BASE_SETTING_SYMMETRIC_SIZE, "SMA_SYMMETRIC_SIZE"},
    {BASE_SETTING_SYMMETRIC_SIZE, "SHMEM_SYMMETRIC_HEAP_SIZE"},
    {BASE_SETTING_VERSION, "SMA_VERSION"},
    {BASE_SETTING_INFO, "SMA_INFO"},
    {BASE_SETTING_DEBUG, "SMA_DEBUG"},
};

size_t base_next_word(const char **cursor, const char **word)
{
    *word = *cursor + strspn(*cursor, ", \t");
    size_t length = strcspn(*word, ", \t");
    *cursor = *word + length;
    return length;
}

int base_word_index(const char *words, const char *word, size_t length)
{
    const char *candidate;
    size_t candidate_length;
    for (int i = 0; (candidate_length = base_next_word(&words, &candidate)); i++)
        if (candidate_length == length && strncmp(candidate, word, length) == 0)
            return i;
    return -1;
}

/* Reads a decimal number, whatever the program's locale. Returns what follows it, or NULL. */
static const char *read_decimal(const char *text, long double *number)
{
    text += *text == '+';
    if ((!isdigit((unsigned char)*text) && *text != '.') || strncmp(text, "0x", 2) == 0)
        return NULL;
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    char *end;
    *number = strtold_l(text, &end, c_locale);
    freelocale(c_locale);
    return end == text ? NULL : end + strspn(end, " \t");
}

static bool round_up(long double value, int64_t *number)
{
    if (!(value < (long double)(INT64_C(1) << 62)))
        return false;
    *number = (int64_t)value;
    *number += (long double)*number < value;
    return true;
}

static bool parse_size(const char *text, int64_t *bytes)
{
    static const char suffixes[] = "kmgt";
    long double value;
    const char *rest = read_decimal(text, &value);
    if (!rest)
        return false;
    if (*rest) { /* the standard ignores whatever follows the suffix */
        const char *suffix = strchr(suffixes, *rest);
        if (!suffix)
            return false;
        value *= (long double)(INT64_C(1) << (10 * (suffix - suffixes + 1)));
    }
    return round_up(value, bytes);
}

static bool parse_seconds(const char *text, int64_t *ns)
{
    long double value;
    const char *rest = read_decimal(text, &value);
    return rest && (!*rest || strcmp(rest, "s") == 0) && round_up(value * BASE_SECOND, ns);
}

static bool parse_integer(const char *text, int64_t *number)
{
    char *end;
    *number = strtoll(text, &end, 10);
    return !*end && *number >= INT_MIN && *number <= INT_MAX;
}

static bool parse_flags(const char *words, const char *text, int64_t *flags)
{
    const char *word;
    for (size_t length; (length = base_next_word(&text, &word));) {
        int index = base_word_index(words, word, length);
        if (index < 0)
            return false;
        *flags |= INT64_C(1) << index;
    }
    return true;
}

static bool parse_number(const struct base_setting *setting, const char *text, int64_t *number)
{
    int index;
    switch (setting->kind) {
    case BASE_KIND_BOOL:
        index = base_word_index("0,1,no,yes,n,y,off,on,false,true", text, strlen(text));
        *number = index % 2;
        return index >= 0;
    case BASE_KIND_INTEGER:
        return parse_integer(text, number);
    case BASE_KIND_SIZE:
        return parse_size(text, number);
    case BASE_KIND_SECONDS:
        return parse_seconds(text, number);
    case BASE_KIND_CHOICE:
        *number = base_word_index(setting->words, text, strlen(text));
        return *number >= 0;
    case BASE_KIND_FLAGS:
        return parse_flags(setting->words, text, number);
    default:
        return true;
    }
}

const char *base_setting_accepts(const struct base_setting *setting)
{
    switch (setting->kind) {
    case BASE_KIND_PRESENT:
        return "any value";
    case BASE_KIND_BOOL:
        return "0 or 1 (also no/yes, off/on, false/true)";
    case BASE_KIND_INTEGER:
        return "a whole number";
    case BASE_KIND_SIZE:
        return "a size such as 4096, 64m or 1.5g";
    case BASE_KIND_SECONDS:
        return "seconds, such as 30 or 0.5";
    case BASE_KIND_CHOICE:
        return base_reason("one of %s", setting->words);
    case BASE_KIND_FLAGS:
        return base_reason("any of %s", setting->words);
    case BASE_KIND_LIST:
        return "names to consider (a,b) or to leave out (^a)";
    default:
        return "text";
    }
}

static char *trimmed_copy(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return memcpy(base_calloc(length + 1, 1), text, length);
}

static bool blank(const char *text)
{
    return !text || !text[strspn(text, " \t\r\n\v\f")];
}

const char *base_setting_parse(const struct base_setting *setting, const char *text,
                               struct base_value *value)
{
    bool set = setting->kind == BASE_KIND_PRESENT ? text != NULL : !blank(text);
    *value = (struct base_value){.set = set, .text = trimmed_copy(set ? text : setting->fallback)};
    for (char *c = value->text; *c && setting->kind != BASE_KIND_TEXT; c++)
        if (*c >= 'A' && *c <= 'Z') /* tolower would depend on the locale */
            *c = (char)(*c - 'A' + 'a');

    if (setting->kind == BASE_KIND_PRESENT)
        value->number = set;
    else if (*value->text && !parse_number(setting, value->text, &value->number))
        return base_reason("%s=\"%.100s\" is not valid; it takes %s", setting->name, text,
                           base_setting_accepts(setting));
    return NULL;
}

const char *base_settings_load(void)
{
    for (unsigned id = 0; id < BASE_SETTING_COUNT; id++) {
        struct base_setting setting = base_settings[id];
        for (size_t i = 0; i < BASE_COUNT(aliases); i++)
            if (aliases[i].id == id && !getenv(setting.name) && getenv(aliases[i].name))
                setting.name = aliases[i].name;
        free(base_values[id].text);
        const char *why = base_setting_parse(&setting, getenv(setting.name), &base_values[id]);
        if (why)
            return why;
    }
    return NULL;
}
