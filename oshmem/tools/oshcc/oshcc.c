/* oshcc and oshc++: run the compiler with the flags that find Isomer. */
#include <libgen.h>
#include <limits.h>
#include <unistd.h>

#include "tools/command.h"

enum part { COMPILE_FLAGS = 1, LINK_FLAGS = 2, WHOLE_COMMAND = 4 };

/* The part that an argument asks to be shown, or 0 for an argument of the compiler's. */
static enum part shown_by(const char *argument)
{
    if (argument[0] == '-' && argument[1] == '-')
        argument++;
    if (!strcmp(argument, "-showme") || !strcmp(argument, "-show"))
        return WHOLE_COMMAND;
    if (!strcmp(argument, "-showme:compile"))
        return COMPILE_FLAGS;
    return strcmp(argument, "-showme:link") ? 0 : LINK_FLAGS;
}

/* Link flags would draw a warning from a step that does not link, and make `oshcc -v` link. */
static bool will_link(const struct command *arguments)
{
    static const char *const early_stops[] = {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"};
    bool has_input = false;
    for (size_t i = 0; i < arguments->count; i++) {
        const char *word = arguments->words[i];
        if (!strcmp(word, "-Xlinker") || !strcmp(word, "-Xpreprocessor")) {
            i++;
            continue;
        }
        for (size_t k = 0; k < BASE_COUNT(early_stops); k++)
            if (!strcmp(word, early_stops[k]))
                return false;
        has_input |= word[0] != '-' || !word[1] || word[1] == 'l';
    }
    return has_input;
}

static void add_folder(struct command *command, const char *flag, const char *prefix,
                       const char *folder)
{
    char word[PATH_MAX + 32];
    snprintf(word, sizeof(word), "%s%s/%s", flag, prefix, folder);
    command_add(command, word);
}

/* Our folders come before the user's and a wrapped mpicc's, which may hold another shmem.h. */
static void add_flags(struct command *command, const char *prefix, unsigned parts,
                      const struct command *arguments)
{
    if (parts & COMPILE_FLAGS)
        add_folder(command, "-I", prefix, "include");
    if (parts & LINK_FLAGS)
        add_folder(command, "-L", prefix, "lib");
    command_add(command, "-pthread");
    for (size_t i = 0; i < arguments->count; i++)
        command_add(command, arguments->words[i]);
    if (!(parts & LINK_FLAGS))
        return;
    if (strchr(prefix, ',')) { /* -Wl would split it */
        command_add_words(command, "-Xlinker -rpath -Xlinker");
        add_folder(command, "", prefix, "lib");
    } else {
        add_folder(command, "-Wl,-rpath,", prefix, "lib");
    }
    command_add(command, "-lshmem");
}

static void add_compiler(struct command *command, const char *variable, const char *fallback)
{
    const char *chosen = getenv(variable);
    command_add_words(command, chosen ? chosen : "");
    if (!command->count)
        command_add(command, fallback);
    unsetenv(variable); /* or OSHMEM_CC=oshcc would never end */
}

int main(int argc, char **argv)
{
    const char *name = program_invocation_short_name;
    bool cxx = strstr(name, "++") || strstr(name, "cxx") || strstr(name, "CC");
    const char *variable = cxx ? "OSHMEM_CXX" : "OSHMEM_CC";

    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self)) {
        fprintf(stderr, "%s: cannot find its own folder: /proc/self/exe: %s\n", name,
                strerror(errno));
        return 1;
    }
    const char *prefix = dirname(dirname(self));

    enum part shown = 0;
    struct command arguments = {0};
    for (int i = 1; i < argc; i++) {
        if (shown_by(argv[i]))
            shown = shown_by(argv[i]);
        else
            command_add(&arguments, argv[i]);
    }

    struct command command = {0};
    if (shown == COMPILE_FLAGS || shown == LINK_FLAGS) {
        add_flags(&command, prefix, shown, &(struct command){0});
    } else {
        bool links = will_link(&arguments) || (shown && !arguments.count);
        add_compiler(&command, variable, cxx ? "c++" : "cc");
        add_flags(&command, prefix, COMPILE_FLAGS | (links ? LINK_FLAGS : 0), &arguments);
    }

    int status = 0;
    if (shown) {
        command_print(&command, stdout);
    } else {
        execvp(command.words[0], command.words);
        status = command_failure_status(errno);
        fprintf(stderr, "%s: cannot run %s: %s; install it, or name another compiler in %s\n", name,
                command.words[0], strerror(errno), variable);
    }
    command_free(&command);
    command_free(&arguments);
    return status;
}
