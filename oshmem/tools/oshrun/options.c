#include "tools/oshrun/options.h"

#include "base/message.h"
#include "base/settings.h"
#include "tools/oshrun/foreign.h"
#include "tools/oshrun/meanings.h"

#define OPTION_ROW(id, ...) {__VA_ARGS__},
static const struct {
    const char *names, *values, *help;
} table[] = {OPTIONS(OPTION_ROW)};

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

static enum oshrun_option find_option(const char *typed)
{
    enum oshrun_option option = 0;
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
    enum oshrun_option option = find_option(typed);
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
        return oshrun_take(options, option, typed, values);
    char *value = oshrun_fill_in(pattern, values[0], values[1]);
    const char *why = oshrun_take(options, option, typed, (const char *[]){value, NULL});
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
