#include "diagnose/races/shadow.h"

enum { PAGE_BYTES = 4096, CELL_BYTES = 8, CELLS = PAGE_BYTES / CELL_BYTES };
#define CELLS_BYTES (CELLS * sizeof(races_ref))

/* While all its cells have one history, as after a large transfer, a page keeps just that. */
struct page {
    uint64_t number;
    races_ref next, cells, uniform;
};

static struct page *page_at(const struct races_home *home, races_ref page)
{
    return races_at(home, page);
}

/* Neighbouring pages take neighbouring buckets, so that little of the table is touched. */
static races_ref *find(struct races_home *home, uint64_t number)
{
    size_t buckets = BASE_COUNT(home->pages);
    races_ref *link = &home->pages[(number + races_hash(number / buckets, buckets)) % buckets];
    while (*link && page_at(home, *link)->number != number)
        link = &page_at(home, *link)->next;
    return link;
}

static races_ref *cells_of(struct races_home *home, struct page *page)
{
    if (!page->cells) {
        page->cells = races_allocate(home, RACES_CELLS, CELLS_BYTES);
        races_ref *cells = races_at(home, page->cells);
        for (size_t i = 0; i < CELLS; i++)
            cells[i] = page->uniform;
        races_history_share(home, page->uniform, CELLS - 1);
    }
    return races_at(home, page->cells);
}

static void visit_cells(const struct races_visit *visit, races_action *action, struct page *page,
                        size_t from, size_t to)
{
    races_ref *cells = cells_of(visit->home, page);
    while (from < to) {
        size_t cell = from / CELL_BYTES, end = BASE_MIN(to, (cell + 1) * CELL_BYTES);
        unsigned mask = (0xffu >> (-end & (CELL_BYTES - 1))) & (0xffu << (from & (CELL_BYTES - 1)));
        cells[cell] =
            action(visit, cells[cell], page->number * PAGE_BYTES + cell * CELL_BYTES, mask);
        from = end;
    }
}

static void visit_page(const struct races_visit *visit, races_action *action, uint64_t number,
                       size_t from, size_t to)
{
    struct races_home *home = visit->home;
    races_ref *link = find(home, number);
    if (!*link) {
        if (action != races_history_record)
            return;
        *link = races_allocate(home, RACES_PAGES, sizeof(struct page));
        *page_at(home, *link) = (struct page){.number = number};
    }
    struct page *page = page_at(home, *link);
    bool whole = to - from == PAGE_BYTES;
    if (whole && !page->cells)
        page->uniform = action(visit, page->uniform, number * PAGE_BYTES, 0xff);
    else
        visit_cells(visit, action, page, from, to);

    if (whole && action == races_history_forget) {
        races_ref forgotten = *link;
        *link = page->next;
        if (page->cells)
            races_free(home, RACES_CELLS, page->cells, CELLS_BYTES);
        races_free(home, RACES_PAGES, forgotten, sizeof *page);
    }
}

void races_shadow_visit(const struct races_visit *visit, races_action *action, uint64_t position,
                        size_t bytes)
{
    while (bytes) {
        size_t from = position % PAGE_BYTES, part = BASE_MIN(bytes, PAGE_BYTES - from);
        visit_page(visit, action, position / PAGE_BYTES, from, from + part);
        position += part;
        bytes -= part;
    }
}
