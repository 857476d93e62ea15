#include "scoll/match.h"

#include <stdlib.h>

#include "scoll/team.h"

enum { BUCKETS = 256, SLAB_RECORDS = 64 };

/* A piece that came before its receive, perhaps even before its team was made here. Records have
 * one size, so that any free one will do; a short piece leaves most of its pages untouched. */
struct early_piece {
    struct scoll_link link;
    size_t offset, total_bytes, bytes;
    char data[SCOLL_EAGER_BYTES];
};

struct slab {
    struct slab *older;
    int used;
    struct early_piece records[SLAB_RECORDS];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    struct scoll_link *posted[BUCKETS], *early[BUCKETS];
    struct scoll_link *free_records;
    struct slab *slabs;
} engine;

static size_t bucket_of(const struct scoll_tag *tag)
{
    return (tag->team.low * 61 + tag->round * 17 + tag->step * 7 + (uint64_t)tag->sender) % BUCKETS;
}

static void push(struct scoll_link **list, struct scoll_link *link)
{
    link->next = *list;
    *list = link;
}

/* The place in `list` that points to the first link with the tag, or to NULL. */
static struct scoll_link **find(struct scoll_link **list, const struct scoll_tag *tag)
{
    while (*list && memcmp(&(*list)->tag, tag, sizeof *tag) != 0)
        list = &(*list)->next;
    return list;
}

static void add_slab(void)
{
    struct slab *slab = base_realloc(NULL, 1, sizeof *slab);
    slab->older = engine.slabs;
    slab->used = 0;
    engine.slabs = slab;
}

static struct early_piece *take_record(void)
{
    struct scoll_link *link = engine.free_records;
    if (link) {
        engine.free_records = link->next;
        return (struct early_piece *)link;
    }
    if (!engine.slabs || engine.slabs->used == SLAB_RECORDS)
        add_slab();
    return &engine.slabs->records[engine.slabs->used++];
}

void scoll_match_start(void)
{
    pthread_mutex_lock(&lock);
    add_slab();
    pthread_mutex_unlock(&lock);
}

void scoll_match_stop(void)
{
    pthread_mutex_lock(&lock);
    for (struct slab *slab = engine.slabs, *older; slab; slab = older) {
        older = slab->older;
        free(slab);
    }
    memset(&engine, 0, sizeof engine);
    pthread_mutex_unlock(&lock);
}

/* Copies a piece into the posted receive that *place points to. */
static void deliver(struct scoll_link **place, size_t offset, size_t total_bytes, const void *data,
                    size_t bytes)
{
    struct scoll_receive *receive = (struct scoll_receive *)*place;
    size_t missing = atomic_load_explicit(&receive->missing, memory_order_relaxed);
    if (total_bytes != receive->bytes || !total_bytes) {
        missing = 0;
    } else {
        memcpy((char *)receive->buffer + offset, data, bytes);
        missing -= bytes;
    }
    if (!missing) {
        receive->sent_bytes = total_bytes;
        *place = receive->link.next;
    }
    /* Release pairs with the acquire in scoll_await, after which the record may be gone. */
    atomic_store_explicit(&receive->missing, missing, memory_order_release);
}

void scoll_match_post(struct scoll_receive *receive)
{
    const struct scoll_tag *tag = &receive->link.tag;
    size_t bucket = bucket_of(tag);
    atomic_init(&receive->missing, BASE_MAX(receive->bytes, 1));

    pthread_mutex_lock(&lock);
    struct scoll_link **posted = &engine.posted[bucket], **early = &engine.early[bucket];
    push(posted, &receive->link);
    while (*posted == &receive->link && *(early = find(early, tag))) {
        struct early_piece *piece = (struct early_piece *)*early;
        deliver(posted, piece->offset, piece->total_bytes, piece->data, piece->bytes);
        *early = piece->link.next;
        push(&engine.free_records, &piece->link);
    }
    pthread_mutex_unlock(&lock);
}

void scoll_receive(const void *message, size_t bytes)
{
    struct scoll_header header;
    if (bytes < sizeof header)
        return;
    memcpy(&header, message, sizeof header);
    const char *data = (const char *)message + sizeof header;
    bytes -= sizeof header;
    if (bytes > header.total_bytes || header.offset > header.total_bytes - bytes)
        return;

    size_t bucket = bucket_of(&header.tag);
    pthread_mutex_lock(&lock);
    struct scoll_link **posted = find(&engine.posted[bucket], &header.tag);
    if (*posted) {
        deliver(posted, header.offset, header.total_bytes, data, bytes);
    } else if (header.offset + bytes <= SCOLL_EAGER_BYTES) { /* else its receive has failed */
        struct early_piece *piece = take_record();
        piece->link.tag = header.tag;
        piece->offset = header.offset;
        piece->total_bytes = header.total_bytes;
        piece->bytes = bytes;
        memcpy(piece->data, data, bytes);
        push(&engine.early[bucket], &piece->link);
    }
    pthread_mutex_unlock(&lock);
}
