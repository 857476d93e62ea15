#include "tools/oshrun/options.h"

#include <ctype.h>
#include <strings.h>

#include "base/message.h"
#include "base/settings.h"
#include "tools/oshrun/foreign.h"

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
    X(DISPLAY, "--display", "map,bind", "show each host's PEs, or the same as the above")           \
    X(EXPORT, "-x", "NAME[=VALUE]", "give every PE this environment variable")                     \
    X(GENV, "--genv", "NAME VALUE", "the same")                                                    \
    X(ENV, "--env", "NAME VALUE", "the same, for one of several programs")                         \
    X(MCA, "--mca", "NAME VALUE", "set SHMEM_NAME, or else a parameter of Open MPI")               \
    X(FOLDER, "--wdir", "FOLDER", "start the PEs in this folder")                                  \
    X(TAG_OUTPUT, "--tag-output", "", "begin each line of output with its PE")                     \
    X(OUTPUT, "--output", "tag", "the same")                                                       \
    X(STDIN, "--stdin", "PE", "give standard input to this PE (default: 0), or to none")           \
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
    fputs("Usage: oshrun [OPTION...] PROGRAM [ARGUMENT...] [: -n COUNT PROGRAM...]\n"
          "Runs an OpenSHMEM program on this host, or on several.\n\n",
          out);
    for (size_t i = 0; i < OPTION_COUNT; i++)
        fprintf(out, "  %-37s %s\n", base_reason("%s %s", table[i].names, table[i].values),
                table[i].help);
    fputs("\nOpen MPI's and Hydra's common spellings, such as -ppn and --display-map, work too.\n"
          "Send oshrun SIGUSR1 to see what each PE is doing. `man oshrun` says more.\n",
          out);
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

static const char *take_bind_to(struct oshrun_layout *layout, const char *text)
{
    size_t length = next_field(&text, 0);
    enum oshrun_level level = layout->bind_to = find_level(text, length);
    if (level != OSHRUN_NONE && level < OSHRUN_HWTHREAD)
        return base_reason("--bind-to takes none, hwthread, core, l1cache, l2cache, l3cache, numa "
                           "or socket, not \"%s\"",
                           text);
    while ((length = next_field(&text, length)))
        if (!is_word(text, length, "overload-allowed") && !is_word(text, length, "if-supported"))
            return base_reason("--bind-to has no modifier \"%.*s\"", (int)length, text);
    return NULL;
}

/* Takes "socket" or "ppr:2:socket". */
static const char *take_map_part(struct oshrun_options *options, const char **text, size_t *length)
{
    struct oshrun_layout *layout = &options->layout;
    const char *why = NULL;
    layout->pes_per_part = 0;
    if (is_word(*text, *length, "ppr")) {
        *length = next_field(text, *length);
        why = take_count("--map-by ppr:N", *text, *length, &layout->pes_per_part);
        *length = next_field(text, *length);
    }
    layout->map_by = find_level(*text, *length);
    if (layout->map_by <= OSHRUN_NONE && !why)
        why = base_reason("--map-by takes slot, node, hwthread, core, l1cache, l2cache, l3cache, "
                          "numa or socket, after ppr:N: if you like, not \"%s\"",
                          *text);
    if (layout->pes_per_part && layout->map_by <= OSHRUN_NODE) {
        options->pes_per_host = layout->pes_per_part;
        layout->pes_per_part = 0;
        layout->map_by = OSHRUN_SLOT;
    }
    return why;
}

static const char *take_map_by(struct oshrun_options *options, const char *text)
{
    size_t length = strcspn(text, ":,");
    const char *why = *text == ':' ? NULL : take_map_part(options, &text, &length);
    while (!why && (length = next_field(&text, length))) {
        if (!strncasecmp(text, "pe=", 3))
            why = take_count("--map-by PE=N", text + 3, length - 3, &options->layout.cores_per_pe);
        else if (is_word(text, length, "hwtcpus"))
            options->layout.hwthreads = true;
        else if (!is_word(text, length, "oversubscribe"))
            why = base_reason("--map-by has no modifier \"%.*s\"; it takes PE=N, HWTCPUS and "
                              "OVERSUBSCRIBE",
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

/* Puts the values in the places of the pattern's percent signs, of which there are at most two.
 * The caller frees the text. base_reason would cut a long value short. */
static char *fill_in(const char *pattern, const char *first, const char *second)
{
    char *text =
        base_calloc(strlen(pattern) + strlen(first) + (second ? strlen(second) : 0) + 1, 1);
    for (char *end = text; *pattern; pattern++) {
        if (*pattern == '%') {
            end = stpcpy(end, first);
            first = second ? second : "";
        } else {
            *end++ = *pattern;
        }
    }
    return text;
}

/* With no value, `name` is NAME or NAME=VALUE. */
static void add_variable(struct command *variables, const char *name, const char *value)
{
    char *text = fill_in(value ? "%=%" : "%", name, value);
    command_add(variables, text);
    free(text);
}

static void set_variable(struct oshrun_options *options, const char *name, const char *value)
{
    add_variable(&options->variables, name, value);
}

static const char *take_variable(struct command *variables, const char *typed, const char *name,
                                 const char *value)
{
    if (*name == '=' || *name == '-')
        return base_reason("%s takes NAME or NAME=VALUE, not \"%s\"", typed, name);
    add_variable(variables, name, value);
    return NULL;
}

static void report_bindings(struct oshrun_options *options)
{
    options->report_bindings = true;
    set_variable(options, "SHMEM_REPORT_BINDINGS", "1");
}

static const char *take_display(struct oshrun_options *options, const char *text)
{
    for (size_t length = 0; (length = next_field(&text, length));) {
        if (is_word(text, length, "bind") || is_word(text, length, "bindings"))
            report_bindings(options);
        else if (is_word(text, length, "map") || !strncasecmp(text, "alloc", 5))
            options->display_map = true;
        else
            return base_reason("--display takes map and bind, not \"%.*s\"", (int)length, text);
    }
    return NULL;
}

static const char *take_reader(struct oshrun_options *options, const char *text)
{
    options->reader =
        strcmp(text, "none") ? oshrun_parse_count(text, strlen(text)) : OSHRUN_NO_READER;
    return options->reader || !strcmp(text, "0")
               ? NULL
               : base_reason("--stdin takes one PE's number or none, not \"%s\"", text);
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
    if (*key == '-' || strchr(key, '='))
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

static bool places_the_job(enum option option)
{
    return option == PER_HOST || option == HOST || option == HOSTFILE || option == LAUNCHER ||
           option == MAP_BY || option == BIND_TO || option == FOLDER;
}

static const char *take(struct oshrun_options *options, enum option option, const char *typed,
                        const char *const values[2])
{
    const char *value = values[0];
    struct oshrun_program *program = &options->programs[options->program_count - 1];
    bool later = options->program_count > 1;
    if (later && places_the_job(option))
        return base_reason("%s holds for the whole job, so put it before the first program; the "
                           "programs' PEs fill the hosts in order",
                           typed);
    switch (option) {
    case PES:
        return take_count(typed, value, strlen(value), &program->pes);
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
        return take_bind_to(&options->layout, value);
    case REPORT_BINDINGS:
        report_bindings(options);
        break;
    case DISPLAY:
        return take_display(options, value);
    case EXPORT:
        return take_variable(later && strchr(value, '=') ? &program->variables
                                                         : &options->variables,
                             typed, value, NULL);
    case GENV:
        return take_variable(&options->variables, typed, value, values[1]);
    case ENV:
        return take_variable(&program->variables, typed, value, values[1]);
    case MCA:
        return take_mca(options, value, values[1]);
    case FOLDER:
        options->folder = value;
        break;
    case TAG_OUTPUT:
        options->tag_output = true;
        break;
    case OUTPUT:
        options->tag_output = true;
        return strcasecmp(value, "tag")
                   ? base_reason("--output takes only tag, not \"%s\"; the shell "
                                 "can merge streams and write files",
                                 value)
                   : NULL;
    case STDIN:
        return take_reader(options, value);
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
static bool is_among(const char *typed, const char *names)
{
    typed += typed[1] == '-' ? 2 : 1;
    size_t typed_length = strcspn(typed, "=");
    const char *name;
    for (size_t length; (length = base_next_word(&names, &name));) {
        size_t dashes = strspn(name, "-");
        if (length - dashes == typed_length && !strncmp(name + dashes, typed, typed_length))
            return true;
    }
    return false;
}

static enum option find_option(const char *typed)
{
    enum option option = 0;
    while (option < OPTION_COUNT && !is_among(typed, table[option].names))
        option++;
    return option;
}

static const struct oshrun_foreign *find_foreign(const char *typed)
{
    for (const struct oshrun_foreign *each = oshrun_foreign_options; each->names; each++)
        if (is_among(typed, each->names))
            return each;
    return NULL;
}

static bool is_option(const char *word)
{
    return word && *word == '-' && (find_option(word) != OPTION_COUNT || find_foreign(word));
}

/* Takes the option at **cursor with its values, and steps past them. */
static const char *take_next(struct oshrun_options *options, char ***cursor)
{
    const char *word = *(*cursor)++, *equals = strchr(word, '=');
    const char *typed = base_reason("%.*s", (int)strcspn(word, "="), word);
    if (!is_option(typed))
        return base_reason("there is no option %s; oshrun --help lists them", typed);
    enum option option = find_option(typed);
    const char *pattern = NULL;
    if (option == OPTION_COUNT) {
        const struct oshrun_foreign *foreign = find_foreign(typed);
        if (foreign->advice)
            return base_reason("%s is another launcher's option; %s", typed, foreign->advice);
        option = foreign->option ? find_option(foreign->option) : IGNORED;
        pattern = foreign->value;
    }

    const char *syntax = table[option].values, *values[2] = {equals ? equals + 1 : "", NULL};
    if (pattern)
        syntax = strstr(pattern, "%=%") ? "NAME VALUE" : strchr(pattern, '%') ? "a value" : "";
    int wanted = !*syntax ? 0 : strstr(syntax, "NAME ") ? 2 : 1, found = equals != NULL;
    const char *first = equals ? equals + 1 : **cursor;
    if ((option == GENV || option == ENV) && first && strchr(first, '='))
        wanted = 1; /* Hydra takes NAME=VALUE as well */
    while (found < wanted && **cursor)
        values[found++] = *(*cursor)++;
    if (found > wanted)
        return base_reason("%s takes no value", typed);
    if (found < wanted || (wanted && !*values[0]))
        return base_reason("%s needs %s", typed, syntax);
    if (!pattern)
        return take(options, option, typed, values);
    char *value = fill_in(pattern, values[0], values[1]);
    const char *why = take(options, option, typed, (const char *[]){value, NULL});
    free(value);
    return why;
}

/* Whether the words after a colon are another command line. Other launchers have so many options
 * that theirs count only if a number of PEs is given too, which spares `cut -d : -f 1`. */
static bool starts_program(char *const *words)
{
    if (!is_option(*words))
        return false;
    if (find_option(*words) != OPTION_COUNT)
        return true;
    for (; *words; words++)
        if (**words == '-' && is_among(*words, "-n, -np, -c"))
            return true;
    return false;
}

/* Takes options, then a program with its arguments, up to the colon before the next program. */
static const char *take_program(struct oshrun_options *options, char ***cursor)
{
    options->programs =
        base_realloc(options->programs, options->program_count + 1, sizeof *options->programs);
    struct oshrun_program *program = &options->programs[options->program_count++];
    *program = (struct oshrun_program){0};
    while (**cursor && ***cursor == '-' && strcmp(**cursor, "--") != 0) {
        const char *why = take_next(options, cursor);
        if (why || options->help || options->version)
            return why;
    }
    *cursor += **cursor && !strcmp(**cursor, "--");
    while (**cursor) {
        const char *word = *(*cursor)++;
        if (!strcmp(word, ":") && starts_program(*cursor))
            break;
        command_add(&program->words, word);
    }
    return program->words.count ? NULL
                                : "no program to run; try oshrun -n 4 ./program, or oshrun --help";
}

const char *oshrun_options_parse(struct oshrun_options *options, char **arguments)
{
    *options = (struct oshrun_options){0};
    do {
        const char *why = take_program(options, &arguments);
        if (why || options->help || options->version)
            return why;
    } while (*arguments);
    if (options->program_count == 1) { /* its --env is the job's, whose settings oshrun heeds too */
        command_add_all(&options->variables, options->programs->variables.words);
        command_free(&options->programs->variables);
    }

    for (size_t i = 0; i < options->program_count; i++) {
        const struct oshrun_program *program = &options->programs[i];
        if (!program->pes && options->program_count > 1)
            return base_reason("each of several programs needs its own -n, and %s has none",
                               program->words.words[0]);
        if ((options->pes += program->pes) > OSHRUN_MAX_PES)
            return base_reason("a job has at most %d PEs", OSHRUN_MAX_PES);
    }
    return NULL;
}

const struct oshrun_program *oshrun_program_of(const struct oshrun_options *options, int pe)
{
    size_t i = 0;
    while (i + 1 < options->program_count && (pe -= options->programs[i].pes) >= 0)
        i++;
    return &options->programs[i];
}

void oshrun_options_free(struct oshrun_options *options)
{
    for (size_t i = 0; i < options->program_count; i++) {
        command_free(&options->programs[i].words);
        command_free(&options->programs[i].variables);
    }
    free(options->programs);
    command_free(&options->host_lists);
    command_free(&options->hostfiles);
    command_free(&options->variables);
    *options = (struct oshrun_options){0};
}
