#include "profile/report.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "profile/verdict.h"

enum { FORMAT_VERSION = 1 };

/* The Makefile knows that this object depends on both files. */
#define EMBED(name, path)                                                                   \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern BASE_HIDDEN const char name[]
EMBED(profile_page_html, "oshmem/profile/page.html");
EMBED(profile_page_script, "oshmem/profile/page.js");

static int slowest_first(const void *left, const void *right)
{
    const struct profile_routine *a = left, *b = right;
    return a->ns != b->ns ? (a->ns < b->ns) - (a->ns > b->ns) : strcmp(a->name, b->name);
}

static struct profile_part *add_up(const struct profile_job *job)
{
    struct profile_part *sum = profile_part_create();
    for (int pe = 0; pe < job->n_pes; pe++) {
        const struct profile_part *part = job->parts[pe];
        sum->total_ns += part->total_ns;
        sum->clock_ns += part->clock_ns;
        sum->threads = BASE_MAX(sum->threads, part->threads);
        for (int activity = 0; activity < PROFILE_ACTIVITIES; activity++)
            sum->ns[activity] += part->ns[activity];
        profile_tallies_add(sum->sizes, part->sizes, PROFILE_SIZES);
        for (size_t i = 0; i < part->n_routines; i++)
            profile_part_add_routine(&sum, &part->routines[i]);
    }
    qsort(sum->routines, sum->n_routines, sizeof *sum->routines, slowest_first);
    return sum;
}

static void write_names(struct base_json *json, const struct profile_job *job)
{
    base_json_open(json, "command", '[');
    for (size_t at = 0; at < job->command_bytes; at += strlen(job->command + at) + 1)
        base_json_string(json, NULL, job->command + at);
    base_json_close(json, ']');

    base_json_open(json, "hosts", '[');
    for (int pe = 0, hosts = 0; pe < job->n_pes; pe++) {
        if (job->host_of[pe] == hosts) {
            base_json_string(json, NULL, job->parts[pe]->host);
            hosts++;
        }
    }
    base_json_close(json, ']');
}

static void write_pes(struct base_json *json, const struct profile_job *job)
{
    static const char *const names[] = {"host", "computing_ns", "communicating_ns", "waiting_ns"};
    size_t n_pes = (size_t)job->n_pes;
    uint64_t *columns = base_calloc(BASE_COUNT(names) * n_pes, sizeof *columns);
    for (size_t pe = 0; pe < n_pes; pe++) {
        const uint64_t *ns = job->parts[pe]->ns;
        uint64_t row[] = {(uint64_t)job->host_of[pe],
                          job->parts[pe]->total_ns - ns[PROFILE_COMMUNICATING] -
                              ns[PROFILE_WAITING],
                          ns[PROFILE_COMMUNICATING], ns[PROFILE_WAITING]};
        for (size_t i = 0; i < BASE_COUNT(names); i++)
            columns[i * n_pes + pe] = row[i];
    }
    base_json_open(json, "pes", '{');
    for (size_t i = 0; i < BASE_COUNT(names); i++)
        base_json_counts(json, names[i], &columns[i * n_pes], n_pes);
    base_json_close(json, '}');
    free(columns);
}

static void write_matrix(struct base_json *json, const struct profile_job *job, bool bytes)
{
    int size = profile_group_size(job->n_pes), groups = (job->n_pes - 1) / size + 1;
    base_json_open(json, bytes ? "bytes" : "operations", '[');
    for (int first = 0; first < job->n_pes; first += size) {
        uint64_t row[PROFILE_GROUPS] = {0};
        for (int pe = first; pe < BASE_MIN(first + size, job->n_pes); pe++) {
            const struct profile_tally *traffic = job->parts[pe]->traffic;
            for (int target = 0; target < groups; target++)
                row[target] += bytes ? traffic[target].bytes : traffic[target].count;
        }
        base_json_counts(json, NULL, row, (size_t)groups);
    }
    base_json_close(json, ']');
}

static void write_routines(struct base_json *json, const struct profile_part *sum)
{
    base_json_open(json, "routines", '[');
    for (size_t i = 0; i < sum->n_routines; i++) {
        const struct profile_routine *routine = &sum->routines[i];
        base_json_open(json, NULL, '{');
        base_json_string(json, "name", routine->name);
        base_json_string(json, "activity",
                         routine->activity == PROFILE_WAITING ? "waiting" : "communicating");
        base_json_count(json, "calls", routine->calls);
        base_json_count(json, "bytes", routine->bytes);
        base_json_count(json, "ns", routine->ns);
        base_json_close(json, '}');
    }
    base_json_close(json, ']');
}

static void write_sizes(struct base_json *json, const struct profile_part *sum)
{
    base_json_open(json, "sizes", '[');
    for (int i = 0; i < PROFILE_SIZES; i++) {
        if (!sum->sizes[i].count)
            continue;
        base_json_open(json, NULL, '{');
        base_json_count(json, "from_bytes", i ? UINT64_C(1) << (i - 1) : 0);
        base_json_count(json, "calls", sum->sizes[i].count);
        base_json_count(json, "bytes", sum->sizes[i].bytes);
        base_json_close(json, '}');
    }
    base_json_close(json, ']');
}

void profile_write_json(FILE *out, const struct profile_job *job)
{
    struct profile_part *sum = add_up(job);
    struct profile_verdict verdict = profile_judge(job, sum);
    struct base_json json = {.out = out};
    base_json_open(&json, NULL, '{');
    base_json_count(&json, "version", FORMAT_VERSION);
    base_json_string(&json, "library", "Isomer " ISOMER_VERSION);
    write_names(&json, job);
    base_json_count(&json, "n_pes", (uint64_t)job->n_pes);
    base_json_count(&json, "threads", sum->threads);
    base_json_string(&json, "summary", verdict.text);
    if (verdict.straggler < 0)
        base_json_string(&json, "straggler", NULL);
    else
        base_json_count(&json, "straggler", (uint64_t)verdict.straggler);
    base_json_count(&json, "clock_ns", sum->clock_ns);
    write_pes(&json, job);
    base_json_open(&json, "traffic", '{');
    base_json_count(&json, "group_size", (uint64_t)profile_group_size(job->n_pes));
    write_matrix(&json, job, true);
    write_matrix(&json, job, false);
    base_json_close(&json, '}');
    write_routines(&json, sum);
    write_sizes(&json, sum);
    base_json_close(&json, '}');
    free(sum);
}

/* The JSON holds no '<', so no text in it can end its element. */
void profile_write_page(FILE *out, const struct profile_job *job)
{
    fprintf(out, "%s<script type=\"application/json\" id=\"profile\">\n", profile_page_html);
    profile_write_json(out, job);
    fprintf(out, "</script>\n<script>\n%s</script>\n", profile_page_script);
}
