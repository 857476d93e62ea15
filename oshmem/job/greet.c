#include "job/greet.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/message.h"
#include "diagnose/watch.h"
#include "job/job.h"
#include "job/vote.h"
#include "memheap/program.h"
#include "rte/rte.h"

struct card {
    uint64_t program;
    uint64_t machine; /* hosts can be containers that share a machine's cores */
    cpu_set_t cpus;
    size_t heap_alignment;
    struct host_memfile globals;
    bool threads;
    char name[64];
    char status_page[64];
    /* A NUL-terminated "NAME=value" for each setting that must agree, then an empty string. */
    char settings[];
};

struct meeting {
    struct job_greeting *greeting;
    const struct card *mine;
    int rivals, neighbours;
};

static uint64_t machine_id(void)
{
    char id[64] = "";
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (!file)
        return (uint64_t)rte_job.host_of[rte_job.pe];
    (void)!fgets(id, sizeof id, file);
    fclose(file);
    return base_hash(BASE_HASH_SEED, id, strlen(id));
}

/* Numbers are compared by value, so that "1g" equals "1024m". */
static void add_setting(const struct base_setting *setting, const struct base_value *value,
                        void *out)
{
    if (setting->scope != BASE_SCOPE_JOB)
        return;
    if (setting->kind == BASE_KIND_SIZE && value->set)
        fprintf(out, "%s=%lld%c", setting->name, (long long)value->number, '\0');
    else if (setting->kind == BASE_KIND_SECONDS)
        fprintf(out, "%s=%lldms%c", setting->name, (long long)value->number / (long long)BASE_MS,
                '\0');
    else if (setting->kind == BASE_KIND_BOOL || setting->kind == BASE_KIND_INTEGER)
        fprintf(out, "%s=%d%c", setting->name, (int)value->number, '\0');
    else
        fprintf(out, "%s=%s%c", setting->name, value->text, '\0');
}

/* Only PE 0 sends its settings, and each PE compares its own. */
static struct card *make_card(const struct job_greeting *greeting, size_t *bytes)
{
    struct card card = {.program = memheap_program()->fingerprint,
                        .machine = machine_id(),
                        .heap_alignment = greeting->heap_alignment,
                        .threads = greeting->threads};
    sched_getaffinity(0, sizeof card.cpus, &card.cpus);
    memheap_globals_file(&card.globals);
    snprintf(card.name, sizeof card.name, "%s", program_invocation_short_name);
    snprintf(card.status_page, sizeof card.status_page, "%s", diagnose_watch_offer_page());

    char *text;
    FILE *out = open_memstream(&text, bytes);
    if (!out)
        base_fatal("out of memory; check ulimit -v");
    fwrite(&card, offsetof(struct card, settings), 1, out);
    job_each_setting(add_setting, out);
    fputc('\0', out);
    fclose(out);
    if (rte_job.pe != 0)
        *bytes = sizeof card;
    return (struct card *)text;
}

static void compare_with_first(const struct card *mine, const struct card *first)
{
    if (mine->program != first->program)
        base_fatal(
            "PEs run different programs: \"%s\" here and \"%s\" on PE 0; start the same build "
            "of one executable on every PE",
            mine->name, first->name);
    const char *here = mine->settings, *there = first->settings;
    for (; *here || *there; here += strlen(here) + 1, there += strlen(there) + 1)
        if (strcmp(here, there) != 0)
            base_fatal(
                "conflicting settings: \"%s\" here and \"%s\" on PE 0; give every PE the same",
                here, there);
}

static void read_card(int pe, const void *data, void *argument)
{
    struct meeting *meeting = argument;
    struct job_greeting *greeting = meeting->greeting;
    const struct card *card = data, *mine = meeting->mine;
    if (pe == rte_job.local_pes[0])
        diagnose_watch_join_page(card->status_page);
    if (pe == 0)
        compare_with_first(mine, card);
    if (rte_is_local(pe))
        greeting->globals[meeting->neighbours++] = card->globals;
    greeting->threads |= card->threads;
    greeting->heap_alignment = BASE_MIN(greeting->heap_alignment, card->heap_alignment);

    cpu_set_t common;
    CPU_AND(&common, &card->cpus, &mine->cpus);
    meeting->rivals += card->machine == mine->machine && CPU_COUNT(&common);
}

void job_greet(struct job_greeting *greeting)
{
    size_t bytes;
    struct card *mine = make_card(greeting, &bytes);
    struct meeting meeting = {.greeting = greeting, .mine = mine};
    greeting->globals = base_calloc((size_t)rte_job.n_local, sizeof *greeting->globals);
    job_vote(NULL, mine, bytes, read_card, &meeting);
    greeting->crowded = meeting.rivals > CPU_COUNT(&mine->cpus);
    free(mine);
    /* A PE that found a conflict never comes, so no one acts on settings that the others lack. */
    rte_fence();
}
