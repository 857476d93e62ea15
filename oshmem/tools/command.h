/* A command line under construction, for the tools that run other programs. */
#ifndef TOOLS_COMMAND_H
#define TOOLS_COMMAND_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

/* It owns its words. Once there is one, they end with NULL, as exec wants. */
struct command {
    char **words;
    size_t count;
};

static inline void command_add_part(struct command *command, const char *text, size_t length)
{
    command->words = base_realloc(command->words, command->count + 2, sizeof(char *));
    command->words[command->count++] = memcpy(base_calloc(length + 1, 1), text, length);
    command->words[command->count] = NULL;
}

static inline void command_add(struct command *command, const char *word)
{
    command_add_part(command, word, strlen(word));
}

/* `words` end with NULL, or are NULL. */
static inline void command_add_all(struct command *command, char *const *words)
{
    for (; words && *words; words++)
        command_add(command, *words);
}

/* Adds each word of a text that is separated by blanks. */
static inline void command_add_words(struct command *command, const char *text)
{
    while (*(text += strspn(text, " \t"))) {
        size_t length = strcspn(text, " \t");
        command_add_part(command, text, length);
        text += length;
    }
}

static inline void command_free(struct command *command)
{
    for (size_t i = 0; i < command->count; i++)
        free(command->words[i]);
    free(command->words);
    *command = (struct command){0};
}

/* Prints one line that a shell would read back as the same words. */
static inline void command_print(const struct command *command, FILE *out)
{
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=@_";
    for (size_t i = 0; i < command->count; i++) {
        const char *word = command->words[i];
        const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
        fprintf(out, "%s%s", i ? " " : "", quote);
        for (; *word; word++) {
            if (*word == '\'')
                fputs("'\\''", out);
            else
                fputc(*word, out);
        }
        fputs(quote, out);
    }
    fputc('\n', out);
}

/* The status that a shell gives when exec fails with `error`. */
static inline int command_failure_status(int error)
{
    return error == ENOENT ? 127 : 126;
}

#endif
