/* Turns the names and sizes that the user gave into a list of steps, in the families' order. */
#include "oshbench.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SIZES = 256 };

struct sizes {
    size_t bytes[MAX_SIZES];
    size_t count;
};

#define FAMILY_ADDRESS(name) &family_##name,
static const struct family *const families[] = {FAMILIES(FAMILY_ADDRESS) NULL};

/* Reads a size such as 24, 4K or 1M and moves past it. Returns 0 if there is no valid one. */
static size_t read_size(const char **text)
{
    static const char suffixes[] = "KMG";
    char *end;

    if (!isdigit((unsigned char)**text))
        return 0;

    unsigned long number = strtoul(*text, &end, 10);
    const char *suffix = *end ? strchr(suffixes, toupper((unsigned char)*end)) : NULL;
    long shift = suffix ? 10 * (suffix - suffixes + 1) : 0;

    *text = end + (suffix != NULL);
    if (number > (size_t)MAX_BYTES >> shift || (number << shift) % sizeof(long) != 0)
        return 0;
    return number << shift;
}

static const char *parse_sizes(const char *text, struct sizes *sizes)
{
    sizes->count = 0;
    for (const char *next = text;; next++) {
        size_t first = read_size(&next), last = first;

        if (strncmp(next, "..", 2) == 0) {
            next += 2;
            last = read_size(&next);
        }
        if (first == 0 || last < first || (*next != ',' && *next != '\0'))
            return problem("bad sizes '%s': give multiples of 8 up to 1G, as in 8,1K or 8..1M",
                           text);
        for (size_t bytes = first; bytes <= last; bytes *= 2) {
            if (sizes->count == MAX_SIZES)
                return problem("a list has at most %d sizes", MAX_SIZES);
            sizes->bytes[sizes->count++] = bytes;
        }
        if (*next == '\0')
            return NULL;
    }
}

static struct step make_step(const struct family *family, const struct row *row, size_t bytes)
{
    static const char *const suffixes[] = {"", "K", "M", "G"};
    struct step step = {.family = family, .row = row, .bytes = bytes};
    size_t scale = 0;

    for (; bytes && bytes % 1024 == 0; bytes /= 1024)
        scale++;
    if (bytes)
        snprintf(step.name, sizeof step.name, "%s.%s/%zu%s", family->name, row->name, bytes,
                 suffixes[scale]);
    else
        snprintf(step.name, sizeof step.name, "%s.%s", family->name, row->name);
    return step;
}

static size_t rank_of(const struct family *family)
{
    size_t rank = 0;

    while (families[rank] != family)
        rank++;
    return rank;
}

static int compare_steps(const struct step *a, const struct step *b)
{
    if (a->family != b->family)
        return rank_of(a->family) < rank_of(b->family) ? -1 : 1;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    return (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

/* Keeps the plan sorted, with no step twice. */
static void add_step(struct plan *plan, struct step step)
{
    size_t at = plan->count;

    while (at > 0 && compare_steps(&step, &plan->steps[at - 1]) < 0)
        at--;
    if (at > 0 && compare_steps(&step, &plan->steps[at - 1]) == 0)
        return;

    struct step *steps = realloc(plan->steps, (plan->count + 1) * sizeof step);

    if (!steps) {
        fputs("oshbench: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    memmove(&steps[at + 1], &steps[at], (plan->count - at) * sizeof step);
    steps[at] = step;
    *plan = (struct plan){steps, plan->count + 1};
}

/* A NULL pattern stands for a run with no names. */
static bool matches(const char *pattern, const struct family *family, const struct row *row)
{
    struct step step = make_step(family, row, 0);

    if (!pattern)
        return !family->only_by_name;
    return fnmatch(pattern, step.name, 0) == 0 || fnmatch(pattern, family->name, 0) == 0 ||
           fnmatch(pattern, row->name, 0) == 0;
}

static bool add_matches(struct plan *plan, const char *pattern, const struct sizes *sizes,
                        bool only_sized)
{
    bool found = false;

    for (const struct family *const *each = families; *each; each++) {
        for (size_t r = 0; r < (*each)->count; r++) {
            const struct row *row = &(*each)->rows[r];

            if (!matches(pattern, *each, row) || (only_sized && !row->sized))
                continue;
            found = true;
            for (size_t s = 0; s < (row->sized ? sizes->count : 1); s++)
                add_step(plan, make_step(*each, row, row->sized ? sizes->bytes[s] : 0));
        }
    }
    return found;
}

static const char *add_pattern(struct plan *plan, const char *text, struct sizes sizes)
{
    const char *slash = strchr(text, '/');
    const char *mistake = slash ? parse_sizes(slash + 1, &sizes) : NULL;
    char pattern[256];

    if (mistake)
        return mistake;
    snprintf(pattern, sizeof pattern, "%.*s", (int)strcspn(text, "/"), text);
    if (!add_matches(plan, pattern, &sizes, slash != NULL))
        return problem("no row %smatches '%s'; see oshbench --list", slash ? "with a size " : "",
                       pattern);
    return NULL;
}

const char *plan_make(const struct options *options, struct plan *plan)
{
    struct sizes sizes;
    const char *mistake = parse_sizes(options->sizes, &sizes);

    if (!mistake && options->pattern_count == 0)
        add_matches(plan, NULL, &sizes, false);
    for (int i = 0; !mistake && i < options->pattern_count; i++)
        mistake = add_pattern(plan, options->patterns[i], sizes);
    return mistake;
}

void plan_print_rows(void)
{
    for (const struct family *const *each = families; *each; each++) {
        for (size_t r = 0; r < (*each)->count; r++) {
            const struct row *row = &(*each)->rows[r];
            char name[80];

            snprintf(name, sizeof name, "%s.%s%s", (*each)->name, row->name,
                     row->sized ? "/SIZE" : "");
            printf("%-27s %s\n", name, row->summary);
        }
    }
}

void plan_print_steps(const struct plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        printf("%-27s %s\n", plan->steps[i].name, plan->steps[i].row->summary);
}

void plan_print_left_out(FILE *file)
{
    for (const struct family *const *each = families; *each; each++)
        if ((*each)->only_by_name)
            fprintf(file, "The %s rows run only when named: %s.\n", (*each)->name,
                    (*each)->only_by_name);
}
