#include "diagnose/profile/record.h"

#include <stdio.h>
#include <unistd.h>

#include "base/message.h"

enum { BUCKET_BITS = 6 };

struct entry {
    struct entry *next;
    const char *name; /* its address is the key */
    struct profile_routine routine;
};

/* One thread's counters. When the thread ends, the next new one carries on with them. */
struct recorder {
    struct recorder *next;
    bool taken;
    struct profile_routine *current;
    uint64_t entered_ns, last_call_ns;
    struct entry *buckets[1 << BUCKET_BITS];
    struct profile_tally traffic[PROFILE_GROUPS], sizes[PROFILE_SIZES];
};

bool profile_recording;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for the list, and `taken` */
static struct recorder *recorders;
static BASE_THREAD_LOCAL struct recorder *mine;
static pthread_key_t thread_end;
static int group_size;
static uint64_t started_ns, total_ns;

static void give_back(void *recorder)
{
    pthread_mutex_lock(&lock);
    ((struct recorder *)recorder)->taken = false;
    pthread_mutex_unlock(&lock);
    mine = NULL; /* a later destructor may call the library again */
}

static struct recorder *take_recorder(void)
{
    pthread_mutex_lock(&lock);
    struct recorder *recorder = recorders;
    while (recorder && recorder->taken)
        recorder = recorder->next;
    if (!recorder) {
        recorder = base_calloc(1, sizeof *recorder);
        recorder->next = recorders;
        recorders = recorder;
    }
    recorder->taken = true;
    pthread_mutex_unlock(&lock);
    pthread_setspecific(thread_end, recorder);
    return recorder;
}

void profile_start(int n_pes)
{
    if (!group_size && pthread_key_create(&thread_end, give_back) != 0)
        base_fatal("the program has used every pthread key, and a profile needs one");
    group_size = profile_group_size(n_pes);
    profile_recording = true;
    started_ns = base_now_ns();
}

void profile_stop(void)
{
    total_ns += base_now_ns() - started_ns;
    profile_recording = false;
}

static struct profile_routine *find_routine(const char *name, enum profile_activity activity)
{
    uint64_t hash = (uintptr_t)name * UINT64_C(0x9e3779b97f4a7c15);
    struct entry **link = &mine->buckets[hash >> (64 - BUCKET_BITS)];
    while (*link && (*link)->name != name)
        link = &(*link)->next;
    if (!*link) {
        struct entry *entry = base_calloc(1, sizeof *entry);
        entry->name = name;
        entry->routine.activity = activity;
        snprintf(entry->routine.name, sizeof entry->routine.name, "%s", name);
        *link = entry;
    }
    return &(*link)->routine;
}

void profile_enter(const char *routine, enum profile_activity activity)
{
    if (!mine)
        mine = take_recorder();
    mine->current = find_routine(routine, activity);
    mine->current->calls++;
    mine->entered_ns = base_now_ns();
}

void profile_leave(void)
{
    mine->last_call_ns = base_now_ns() - mine->entered_ns;
    mine->current->ns += mine->last_call_ns;
}

void profile_count_message(size_t bytes)
{
    struct profile_tally *size = &mine->sizes[bytes ? 64 - __builtin_clzll(bytes) : 0];
    size->count++;
    size->bytes += bytes;
    mine->current->bytes += bytes;
}

void profile_count_traffic(int pe, size_t bytes)
{
    struct profile_tally *target = &mine->traffic[pe / group_size];
    target->count++;
    target->bytes += bytes;
}

/* The best of a few tries, since any one may be interrupted. */
static uint64_t clock_reading_ns(void)
{
    enum { TRIES = 8, READINGS = 32 };
    uint64_t best = UINT64_MAX;
    for (int try = 0; try < TRIES; try++) {
        uint64_t first = base_now_ns(), last = first;
        for (int i = 0; i < READINGS; i++)
            last = base_now_ns();
        best = BASE_MIN(best, last - first);
    }
    return best / READINGS;
}

/* Threads overlap, so an activity's time is that of the thread that spent longest on it. */
static void add_recorder(struct profile_part **part, const struct recorder *recorder)
{
    uint64_t ns[PROFILE_ACTIVITIES] = {0}, calls = 0;
    for (size_t i = 0; i < BASE_COUNT(recorder->buckets); i++) {
        for (const struct entry *entry = recorder->buckets[i]; entry; entry = entry->next) {
            profile_part_add_routine(part, &entry->routine);
            ns[entry->routine.activity] += entry->routine.ns;
            calls += entry->routine.calls;
        }
    }
    struct profile_part *sum = *part;
    for (int activity = 0; activity < PROFILE_ACTIVITIES; activity++)
        sum->ns[activity] = BASE_MAX(sum->ns[activity], ns[activity]);
    uint64_t clock_ns = 2 * calls * clock_reading_ns();
    sum->clock_ns = BASE_MAX(sum->clock_ns, clock_ns);
    sum->threads++;
    profile_tallies_add(sum->traffic, recorder->traffic, PROFILE_GROUPS);
    profile_tallies_add(sum->sizes, recorder->sizes, PROFILE_SIZES);
}

struct profile_part *profile_take_part(void)
{
    struct profile_part *part = profile_part_create();
    pthread_mutex_lock(&lock);
    for (const struct recorder *recorder = recorders; recorder; recorder = recorder->next)
        add_recorder(&part, recorder);
    pthread_mutex_unlock(&lock);

    uint64_t left = part->total_ns = total_ns;
    for (int activity = 0; activity < PROFILE_ACTIVITIES; activity++) {
        part->ns[activity] = BASE_MIN(part->ns[activity], left);
        left -= part->ns[activity];
    }
    part->clock_ns = BASE_MIN(part->clock_ns, total_ns);
    part->ending_ns = mine->last_call_ns;
    gethostname(part->host, sizeof part->host - 1);
    return part;
}
