#include "tools/oshrun/hosts.h"

#include <ctype.h>
#include <search.h>
#include <strings.h>
#include <unistd.h>

#include "base/message.h"

enum { LONGEST_NAME = 255 };

/* The name goes on to ssh, where a dash would start an option. */
static bool is_host_name(const char *name, size_t length)
{
    if (!length || length > LONGEST_NAME || !isalnum((unsigned char)name[0]))
        return false;
    for (size_t i = 0; i < length; i++)
        if (!isalnum((unsigned char)name[i]) && (!name[i] || !strchr("-._@", name[i])))
            return false;
    return true;
}

struct known_host {
    int index;
    char name[LONGEST_NAME + 1];
};

static int by_name(const void *a, const void *b)
{
    return strcasecmp(((const struct known_host *)a)->name, ((const struct known_host *)b)->name);
}

static void append(struct oshrun_hosts *hosts, const struct known_host *wanted)
{
    size_t count = (size_t)hosts->count++;
    if (!(count & (count - 1))) /* full at each power of two */
        hosts->at = base_realloc(hosts->at, 2 * count + 1, sizeof *hosts->at);
    struct known_host *entry = memcpy(base_calloc(1, sizeof *entry), wanted, sizeof *entry);
    hosts->at[count] = (struct oshrun_host){.name = entry->name};
    if (!tsearch(entry, &hosts->by_name, by_name))
        base_fatal("out of memory; check ulimit -v");
}

const char *oshrun_hosts_add(struct oshrun_hosts *hosts, const char *name, size_t length, int slots)
{
    if (!is_host_name(name, length))
        return base_reason("\"%.*s\" is not a host name", (int)BASE_MIN(length, 80), name);
    if (slots > OSHRUN_MAX_PES - hosts->slots)
        return base_reason("there are more than %d slots", OSHRUN_MAX_PES);
    struct known_host wanted = {.index = hosts->count};
    memcpy(wanted.name, name, length);
    struct known_host **known = tfind(&wanted, &hosts->by_name, by_name);
    int i = known ? (*known)->index : hosts->count;
    if (i == OSHRUN_MAX_HOSTS)
        return base_reason("there are more than %d hosts", OSHRUN_MAX_HOSTS);
    if (!known)
        append(hosts, &wanted);
    hosts->at[i].slots += slots;
    hosts->slots += slots;
    return NULL;
}

void oshrun_hosts_free(struct oshrun_hosts *hosts)
{
    tdestroy(hosts->by_name, free);
    free(hosts->at);
    *hosts = (struct oshrun_hosts){0};
}

const char *oshrun_hosts_find(struct oshrun_hosts *hosts, const struct oshrun_options *options)
{
    const char *why = NULL;
    if (options->host_lists.count && options->hostfiles.count)
        return "give --host or --hostfile, not both";
    for (size_t i = 0; i < options->host_lists.count && !why; i++)
        why = oshrun_hosts_read_list(hosts, options->host_lists.words[i]);
    for (size_t i = 0; i < options->hostfiles.count && !why; i++)
        why = oshrun_hosts_read_file(hosts, options->hostfiles.words[i]);
    return why || hosts->count ? why : oshrun_hosts_read_allocation(hosts);
}

/* Gives out at most `pes`, up to `limit` a host or else its slots. Returns how many are left. */
static int fill(struct oshrun_hosts *hosts, int pes, int limit, bool in_turn)
{
    for (int before = 0; pes != before && pes;) {
        before = pes;
        for (int i = 0; i < hosts->count; i++) {
            struct oshrun_host *host = &hosts->at[i];
            int room = BASE_MIN((limit ? limit : host->slots) - host->pes, pes);
            int given = in_turn ? room > 0 : room;
            host->pes += given;
            pes -= given;
        }
    }
    return pes;
}

static const char *count_pes(const struct oshrun_hosts *hosts, struct oshrun_options *options)
{
    int64_t room = (int64_t)options->pes_per_host * hosts->count;
    if (room && options->pes > room)
        return base_reason("%d PEs do not fit on %d host%s at %d a host", options->pes,
                           hosts->count, hosts->count > 1 ? "s" : "", options->pes_per_host);
    if (options->pes)
        return NULL;
    if (room > OSHRUN_MAX_PES)
        return base_reason("a job has at most %d PEs", OSHRUN_MAX_PES);
    if (!room && options->pes_per_part)
        return base_reason("with a list of hosts, --map-by ppr:N:%s needs -n too",
                           oshrun_level_name(options->map_by));
    options->pes = (int)room;
    for (int i = 0; i < hosts->count && !room; i++)
        options->pes += BASE_MAX(hosts->at[i].slots / BASE_MAX(options->cores_per_pe, 1), 1);
    return NULL;
}

const char *oshrun_hosts_place(struct oshrun_hosts *hosts, struct oshrun_options *options)
{
    const char *why = count_pes(hosts, options);
    if (why)
        return why;

    /* An allocation is paid for, so all its hosts are used unless the user says how to map. */
    bool in_turn = options->map_by == OSHRUN_NODE || options->cores_per_pe ||
                   (hosts->allocated && options->map_by != OSHRUN_SLOT);
    int left = fill(hosts, options->pes, options->pes_per_host,
                    in_turn && (!options->pes_per_host || options->map_by == OSHRUN_NODE));

    int kept = 0;
    for (int i = 0; i < hosts->count; i++) {
        hosts->at[i].pes += left / hosts->count + (i < left % hosts->count);
        if (hosts->at[i].pes)
            hosts->at[kept++] = hosts->at[i];
    }
    hosts->count = kept;
    return NULL;
}

/* "n1" and "n1.example.org" are one host. */
static bool same_host(const char *a, const char *b)
{
    size_t length = BASE_MIN(strlen(a), strlen(b));
    return !strncasecmp(a, b, length) &&
           (a[length] == b[length] || (!memchr(a, '.', length) && a[length] + b[length] == '.'));
}

bool oshrun_hosts_only_this(const struct oshrun_hosts *hosts)
{
    char own[LONGEST_NAME + 1] = "";
    gethostname(own, LONGEST_NAME);
    for (int i = 0; i < hosts->count; i++) {
        const char *name = hosts->at[i].name;
        if (!same_host(name, own) && !same_host(name, "localhost") && !same_host(name, "127.0.0.1"))
            return false;
    }
    return true;
}
