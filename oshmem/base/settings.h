/* The SHMEM_* environment variables. settings_table.h lists them. */
#ifndef BASE_SETTINGS_H
#define BASE_SETTINGS_H

#include "base/settings_table.h"
#include "base/util.h"

enum base_setting_kind {
    BASE_KIND_PRESENT, /* on when set to anything, as the standard says of its own three */
    BASE_KIND_BOOL,
    BASE_KIND_INTEGER,
    BASE_KIND_SIZE,    /* in bytes */
    BASE_KIND_SECONDS, /* kept in nanoseconds */
    BASE_KIND_CHOICE,  /* the index of one of `words` */
    BASE_KIND_FLAGS,   /* bit i for word i of `words` */
    BASE_KIND_LIST,    /* component names, which the selector checks */
    BASE_KIND_TEXT,
};

enum base_setting_scope { BASE_SCOPE_PE, BASE_SCOPE_JOB /* must be equal on all PEs */ };

#define BASE_SETTING_ID(name, ...) BASE_SETTING_##name,
enum base_setting_id { BASE_SETTINGS(BASE_SETTING_ID) BASE_SETTING_COUNT };

struct base_setting {
    const char *name;
    enum base_setting_kind kind;
    enum base_setting_scope scope;
    const char *fallback, *words, *help;
};

struct base_value {
    bool set; /* by the user */
    int64_t number;
    char *text; /* trimmed, and in lower case unless the kind is TEXT */
};

extern const struct base_setting base_settings[BASE_SETTING_COUNT];
extern BASE_HIDDEN struct base_value base_values[BASE_SETTING_COUNT];

/* Reads the environment into base_values. Returns NULL, or a reason that names the variable. */
const char *base_settings_load(void);

/* Parses `text`, or the default when it is NULL or blank. The caller frees value->text. */
const char *base_setting_parse(const struct base_setting *setting, const char *text,
                               struct base_value *value);

/* What the setting accepts, in words. */
const char *base_setting_accepts(const struct base_setting *setting);

/* The position of `word`, `length` characters long, in a comma-separated list, or -1. */
int base_word_index(const char *words, const char *word, size_t length);

/* Steps *cursor through a list separated by commas or spaces. Returns the word's length, or 0 at
 * the end. */
size_t base_next_word(const char **cursor, const char **word);

static inline int64_t base_setting_number(enum base_setting_id id)
{
    return base_values[id].number;
}

static inline bool base_setting_on(enum base_setting_id id)
{
    return base_values[id].number != 0;
}

static inline const char *base_setting_text(enum base_setting_id id)
{
    return base_values[id].text ? base_values[id].text : "";
}

#endif
