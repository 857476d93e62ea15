#include "tools/oshrun/options.h"

#include <ctype.h>
#include <strings.h>

#include "base/message.h"
#include "base/settings.h"

/* clang-format off */
#define OPTIONS(X)                                                                                 \
    X(PES, "-n, -np", "COUNT", "start this many PEs (default: one for each core or slot)")         \
    X(PER_HOST, "-N, --npernode", "COUNT", "start this many PEs on each host")                     \
    X(HOST, "-H, --host", "HOST[:SLOTS],...", "run on these hosts")                                \
    X(HOSTFILE, "--hostfile, --machinefile", "FILE", "run on the hosts that FILE lists")           \
    X(LAUNCHER, "--launcher", "NAME", "hand the job to srun, prterun or mpirun")                   \
    X(MAP_BY, "--map-by", "PART[:PE=CORES]", "deal PEs out by slot, node, core, numa, socket...")  \
    X(BIND_TO, "--bind-to", "PART", "bind PEs to none, hwthread, core, numa, socket...")           \
    X(REPORT_BINDINGS, "--report-bindings", "", "show each PE's cores, components and paths")      \
    X(EXPORT, "-x", "NAME[=VALUE]", "give every PE this environment variable")                     \
    X(MCA, "--mca", "NAME VALUE", "set SHMEM_NAME, or else a parameter of Open MPI")               \
    X(FOLDER, "--wdir", "FOLDER", "start the PEs in this folder")                                  \
    X(TAG_OUTPUT, "--tag-output", "", "begin each line of output with its PE")                     \
    X(CHECK, "--check", "", "check every call for mistakes")                                       \
    X(TIMEOUT, "--timeout", "SECONDS", "then say what each PE is doing, and end the job")          \
    X(PROFILE, "--profile", "FILE", "write a profile, as HTML or .json")                           \
    X(DRY_RUN, "--dry-run", "", "print what would be started, and start nothing")                  \
    X(IGNORED, "--oversubscribe, --allow-run-as-root", "", "accepted, and never needed")           \
    X(VERSION, "-V, --version", "", "print the version")                                           \
    X(HELP, "-h, --help", "", "print this help")
/* clang-format on */

#define OPTION_ID(id, ...) id,
#define OPTION_ROW(id, ...) {__VA_ARGS__},
enum option { OPTIONS(OPTION_ID) OPTION_COUNT };
static const struct {
    const char *names, *values, *help;
} table[] = {OPTIONS(OPTION_ROW)};

static const char *const level_names[] = {
    "",        "none",    "slot",    "node", "hwthread", "core",
    "l1cache", "l2cache", "l3cache", "numa", "socket",
};
static const char *const launcher_names[] = {"", "srun", "prterun", "mpirun"};

const char *oshrun_level_name(enum oshrun_level level)
{
    return level_names[level];
}

const char *oshrun_launcher_name(enum oshrun_launcher launcher)
{
    return launcher_names[launcher];
}

void oshrun_print_help(FILE *out)
{
    fputs("Usage: oshrun [OPTION...] PROGRAM [ARGUMENT...]\n"
          "Runs an OpenSHMEM program on this host, or on several.\n\n",
          out);
    for (size_t i = 0; i < OPTION_COUNT; i++)
        fprintf(out, "  %-37s %s\n", base_reason("%s %s", table[i].names, table[i].values),
                table[i].help);
    fputs("\nSend oshrun SIGUSR1 to see what each PE is doing. `man oshrun` says more.\n", out);
}

int oshrun_parse_count(const char *text, size_t length)
{
    int count = 0;
    for (size_t i = 0; i < length; i++) {
        if (!isdigit((unsigned char)text[i]))
            return 0;
        count = count * 10 + (text[i] - '0');
        if (count > OSHRUN_MAX_PES)
            return 0;
    }
    return count;
}

static const char *take_count(const char *option, const char *text, size_t length, int *count)
{
    *count = oshrun_parse_count(text, length);
    return *count ? NULL
                  : base_reason("%s takes a number from 1 to %d, not \"%.*s\"", option,
                                OSHRUN_MAX_PES, (int)length, text);
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && !strncasecmp(text, word, length);
}

static enum oshrun_level find_level(const char *text, size_t length)
{
    for (enum oshrun_level level = OSHRUN_NONE; level <= OSHRUN_PACKAGE; level++)
        if (is_word(text, length, level_names[level]))
            return level;
    return is_word(text, length, "package") ? OSHRUN_PACKAGE : OSHRUN_DEFAULT;
}

/* Steps *cursor to the next field of "ppr:2:node:PE=4". Returns its length, or 0 at the end. */
static size_t next_field(const char **cursor, size_t last_length)
{
    *cursor += last_length;
    *cursor += strspn(*cursor, ":,");
    return strcspn(*cursor, ":,");
}

static const char *take_bind_to(struct oshrun_options *options, const char *text)
{
    size_t length = next_field(&text, 0);
    enum oshrun_level level = options->bind_to = find_level(text, length);
    if (level != OSHRUN_NONE && level < OSHRUN_HWTHREAD)
        return base_reason("--bind-to takes none, hwthread, core, l1cache, l2cache, l3cache, numa "
                           "or socket, not \"%s\"",
                           text);
    while ((length = next_field(&text, length)))
        if (!is_word(text, length, "overload-allowed") && !is_word(text, length, "if-supported"))
            return base_reason("--bind-to has no modifier \"%.*s\"", (int)length, text);
    return NULL;
}

static const char *take_map_by(struct oshrun_options *options, const char *text)
{
    const char *why = NULL;
    int per_part = 0;
    size_t length = *text == ':' ? 0 : next_field(&text, 0);
    bool only_modifiers = *text == ':';
    if (is_word(text, length, "ppr")) {
        length = next_field(&text, length);
        why = take_count("--map-by ppr:N", text, length, &per_part);
        length = next_field(&text, length);
    }
    options->map_by = find_level(text, length);
    if (options->map_by <= OSHRUN_NONE && !only_modifiers && !why)
        why = base_reason("--map-by takes slot, node, hwthread, core, l1cache, l2cache, l3cache, "
                          "numa or socket, after ppr:N: if you like, not \"%s\"",
                          text);
    if (per_part && options->map_by <= OSHRUN_NODE) {
        options->pes_per_host = per_part;
        options->map_by = OSHRUN_SLOT;
    } else {
        options->pes_per_part = per_part;
    }
    while (!why && (length = next_field(&text, length))) {
        if (!strncasecmp(text, "pe=", 3))
            why = take_count("--map-by PE=N", text + 3, length - 3, &options->cores_per_pe);
        else if (!is_word(text, length, "oversubscribe"))
            why = base_reason("--map-by has no modifier \"%.*s\"; it takes PE=N and OVERSUBSCRIBE",
                              (int)length, text);
    }
    return why;
}

static const char *take_launcher(struct oshrun_options *options, const char *name)
{
    for (options->launcher = OSHRUN_SRUN; options->launcher <= OSHRUN_MPIRUN; options->launcher++)
        if (!strcasecmp(name, launcher_names[options->launcher]))
            return NULL;
    return base_reason("--launcher takes srun, prterun or mpirun, not \"%s\"", name);
}

static void set_variable(struct oshrun_options *options, const char *name, const char *value)
{
    size_t bytes = strlen(name) + strlen(value) + 2;
    char *text = base_calloc(bytes, 1);
    snprintf(text, bytes, "%s=%s", name, value);
    command_add(&options->variables, text);
    free(text);
}

static bool is_setting(const char *name)
{
    for (size_t i = 0; i < BASE_SETTING_COUNT; i++) {
        size_t length = strlen(base_settings[i].name);
        if (strncmp(name, base_settings[i].name, length) != 0)
            continue;
        bool is_priority = base_settings[i].kind == BASE_KIND_LIST && name[length] == '_' &&
                           !strcmp(strrchr(name, '_'), "_PRIORITY");
        if (!name[length] || is_priority)
            return true;
    }
    return false;
}

/* What is not ours goes to Open MPI, which a program may use beside Isomer. */
static const char *take_mca(struct oshrun_options *options, const char *key, const char *value)
{
    if (!*key || *key == '-' || strchr(key, '='))
        return base_reason("--mca takes a name and a value as two words, not \"%s\"", key);
    char name[256];
    snprintf(name, sizeof name, "SHMEM_%s", key);
    for (char *c = name; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    set_variable(options, is_setting(name) ? name : base_reason("OMPI_MCA_%s", key), value);
    return NULL;
}

static const char *take_timeout(struct oshrun_options *options, const char *text)
{
    struct base_setting setting = base_settings[BASE_SETTING_TIMEOUT];
    struct base_value value;
    set_variable(options, setting.name, text);
    setting.name = "--timeout";
    const char *why = base_setting_parse(&setting, text, &value);
    free(value.text);
    return why;
}

static const char *take(struct oshrun_options *options, enum option option, const char *typed,
                        const char *const values[2])
{
    const char *value = values[0];
    switch (option) {
    case PES:
        return take_count(typed, value, strlen(value), &options->pes);
    case PER_HOST:
        return take_count(typed, value, strlen(value), &options->pes_per_host);
    case HOST:
        command_add(&options->host_lists, value);
        break;
    case HOSTFILE:
        command_add(&options->hostfiles, value);
        break;
    case LAUNCHER:
        return take_launcher(options, value);
    case MAP_BY:
        return take_map_by(options, value);
    case BIND_TO:
        return take_bind_to(options, value);
    case REPORT_BINDINGS:
        options->report_bindings = true;
        set_variable(options, "SHMEM_REPORT_BINDINGS", "1");
        break;
    case EXPORT:
        if (*value == '=' || *value == '-')
            return base_reason("-x takes NAME or NAME=VALUE, not \"%s\"", value);
        command_add(&options->variables, value);
        break;
    case MCA:
        return take_mca(options, value, values[1]);
    case FOLDER:
        options->folder = value;
        break;
    case TAG_OUTPUT:
        options->tag_output = true;
        break;
    case CHECK:
        set_variable(options, "SHMEM_CHECK", "1");
        break;
    case TIMEOUT:
        return take_timeout(options, value);
    case PROFILE:
        options->profile = value;
        break;
    case DRY_RUN:
        options->dry_run = true;
        break;
    case VERSION:
        options->version = true;
        break;
    case HELP:
        options->help = true;
        break;
    default:
        break;
    }
    return NULL;
}

/* Like mpirun, it takes one dash or two before any name. */
static enum option find_option(const char *typed)
{
    typed += typed[1] == '-' ? 2 : 1;
    size_t typed_length = strcspn(typed, "=");
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        const char *cursor = table[option].names, *name;
        for (size_t length; (length = base_next_word(&cursor, &name));) {
            size_t dashes = strspn(name, "-");
            if (length - dashes == typed_length && !strncmp(name + dashes, typed, typed_length))
                return option;
        }
    }
    return OPTION_COUNT;
}

/* Takes the option at **cursor with its values, and steps past them. */
static const char *take_next(struct oshrun_options *options, char ***cursor)
{
    const char *typed = *(*cursor)++, *equals = strchr(typed, '=');
    enum option option = find_option(typed);
    if (option == OPTION_COUNT)
        return base_reason("there is no option %s; oshrun --help lists them", typed);

    const char *syntax = table[option].values, *values[2] = {"", ""};
    int wanted = !*syntax ? 0 : strchr(syntax, ' ') ? 2 : 1, found = 0;
    if (equals) {
        values[found++] = equals + 1;
        typed = base_reason("%.*s", (int)(equals - typed), typed);
    }
    while (found < wanted && **cursor)
        values[found++] = *(*cursor)++;
    if (found > wanted)
        return base_reason("%s takes no value", typed);
    if (found < wanted || (wanted && !*values[0]))
        return base_reason("%s needs %s", typed, syntax);
    return take(options, option, typed, values);
}

const char *oshrun_options_parse(struct oshrun_options *options, char **arguments)
{
    *options = (struct oshrun_options){0};
    while (*arguments && **arguments == '-') {
        if (!strcmp(*arguments, "--")) {
            arguments++;
            break;
        }
        const char *why = take_next(options, &arguments);
        if (why || options->help || options->version)
            return why;
    }
    options->program = arguments;
    return *arguments ? NULL : "no program to run; try oshrun -n 4 ./program, or oshrun --help";
}

void oshrun_options_free(struct oshrun_options *options)
{
    command_free(&options->host_lists);
    command_free(&options->hostfiles);
    command_free(&options->variables);
}
