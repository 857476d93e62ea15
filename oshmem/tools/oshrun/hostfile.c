/* Reads the lists of hosts that people write: hostfiles, and the value of --host. */
#include <ctype.h>
#include <strings.h>

#include "base/message.h"
#include "base/settings.h"
#include "tools/oshrun/hosts.h"

#define LARGEST_FILE (64 * BASE_MIB)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct scanner {
    const char *at, *end;
};

static void skip_blanks(struct scanner *line)
{
    while (line->at < line->end && isspace((unsigned char)*line->at))
        line->at++;
}

static size_t take_word(struct scanner *line, const char **word)
{
    for (*word = line->at; line->at < line->end; line->at++)
        if (isspace((unsigned char)*line->at) || *line->at == ':' || *line->at == '=')
            break;
    size_t length = (size_t)(line->at - *word);
    skip_blanks(line);
    return length;
}

static bool take_sign(struct scanner *line, char sign)
{
    if (line->at == line->end || *line->at != sign)
        return false;
    line->at++;
    skip_blanks(line);
    return true;
}

static const char *take_slots(struct scanner *line, int *slots)
{
    if (*slots)
        return "the slots are given twice";
    const char *word;
    size_t length = take_word(line, &word);
    *slots = oshrun_parse_count(word, length);
    return *slots ? NULL
                  : base_reason("slots must be a number from 1 to %d, not \"%.*s\"", OSHRUN_MAX_PES,
                                (int)BASE_MIN(length, 40), word);
}

static bool is_key(const char *word, size_t length, const char *keys)
{
    char lower[16];
    for (size_t i = 0; i < length && i < sizeof lower; i++)
        lower[i] = (char)tolower((unsigned char)word[i]);
    return length < sizeof lower && base_word_index(keys, lower, length) >= 0;
}

/* "host", "host:4", "host slots=4 max_slots=8", or nothing. */
static const char *read_entry(struct oshrun_hosts *hosts, struct scanner line)
{
    skip_blanks(&line);
    if (line.at == line.end)
        return NULL;
    const char *name, *key, *why = NULL;
    size_t name_length = take_word(&line, &name);
    int slots = 0, most = 0;
    if (take_sign(&line, ':'))
        why = take_slots(&line, &slots);
    while (!why && line.at < line.end) {
        size_t length = take_word(&line, &key);
        if (is_key(key, length, "slots,cpu,count") && take_sign(&line, '='))
            why = take_slots(&line, &slots);
        else if (is_key(key, length, "max_slots,max-slots") && take_sign(&line, '='))
            why = take_slots(&line, &most);
        else
            why = base_reason("cannot read \"%.*s\"; write HOST, HOST:4 or HOST slots=4",
                              (int)BASE_MIN(line.end - name, 80), name);
    }
    return why ? why : oshrun_hosts_add(hosts, name, name_length, slots ? slots : most ? most : 1);
}

const char *oshrun_hosts_read_list(struct oshrun_hosts *hosts, const char *list)
{
    int slots_before = hosts->slots;
    for (const char *entry = list; *entry; entry += *entry == ',') {
        struct scanner line = {entry, entry + strcspn(entry, ",")};
        const char *why = read_entry(hosts, line);
        if (why)
            return base_reason("--host: %s", why);
        entry = line.end;
    }
    return hosts->slots > slots_before ? NULL : base_reason("--host \"%s\" names no host", list);
}

const char *oshrun_hosts_read_text(struct oshrun_hosts *hosts, const char *text, size_t bytes)
{
    const char *end = text + bytes;
    int slots_before = hosts->slots;
    for (size_t number = 1; text < end; number++) {
        if (!strncmp(text, BYTE_ORDER_MARK, 3)) /* on any line, since files get joined by cat */
            text += 3;
        const char *line_end = text + strcspn(text, "\r\n");
        const char *why =
            line_end < end && !*line_end
                ? "it is UTF-16 or not text; save the file as UTF-8"
                : read_entry(hosts, (struct scanner){text, text + strcspn(text, "#\r\n")});
        if (why)
            return base_reason("line %zu: %s", number, why);
        text = line_end + (line_end < end) + !strncmp(line_end, "\r\n", 2);
    }
    return hosts->slots > slots_before ? NULL : "it names no host";
}

const char *oshrun_hosts_read_file(struct oshrun_hosts *hosts, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return base_reason("hostfile %s: %s", path, strerror(errno));
    char *text = NULL;
    size_t bytes = 0;
    do { /* it may be a pipe, which has no size */
        text = base_realloc(text, bytes + BASE_MIB + 1, 1);
        bytes += fread(text + bytes, 1, BASE_MIB, file);
    } while (!feof(file) && !ferror(file) && bytes <= LARGEST_FILE);
    text[bytes] = '\0';

    const char *why = ferror(file)           ? strerror(errno)
                      : bytes > LARGEST_FILE ? "it is larger than 64 MiB"
                                             : oshrun_hosts_read_text(hosts, text, bytes);
    free(text);
    fclose(file);
    return why ? base_reason("hostfile %s: %s", path, why) : NULL;
}
