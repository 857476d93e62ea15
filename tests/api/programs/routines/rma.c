/* Puts and gets. */
#include "forms.h"

enum { ELEMENTS = 24, GUARD = 77, OLD_SIGNAL = 1000, NEW_SIGNAL = 7 };

/* Each form has its own slot, so that all of them share two barriers. */
struct slot {
    number dest[ELEMENTS], source[ELEMENTS];
    uint64_t signal;
};

/* Every transfer is some blocks with a stride on either side. */
static struct call shape_of(enum op op)
{
    if (op == P || op == G)
        return (struct call){.nelems = 1, .bsize = 1, .dst = 1, .sst = 1};
    if (op == IPUT || op == IGET)
        return (struct call){.nelems = 5, .bsize = 1, .dst = 3, .sst = 2};
    if (op == IBPUT || op == IBGET)
        return (struct call){.nelems = 4, .bsize = 3, .dst = 4, .sst = 5};
    return (struct call){.nelems = 11, .bsize = 1, .dst = 1, .sst = 1};
}

static void fill(const struct form *form, int id, struct slot *slot)
{
    for (size_t i = 0; i < ELEMENTS; i++) {
        form->type->store(slot->dest, i, GUARD);
        form->type->store(slot->source, i, pattern(id, me, (long)i));
    }
    slot->signal = OLD_SIGNAL;
}

/* Transfers start at element 1, which leaves a guard on both sides. */
static void check_dest(const struct form *form, int id, const struct slot *slot, int from)
{
    struct call shape = shape_of(form->op);
    number expected[ELEMENTS];
    memset(expected, 0, sizeof expected);
    for (size_t i = 0; i < ELEMENTS; i++)
        form->type->store(expected, i, GUARD);
    for (size_t block = 0; block < shape.nelems; block++)
        for (size_t i = 0; i < shape.bsize; i++)
            form->type->store(expected, 1 + block * shape.dst + i,
                              pattern(id, from, (long)(block * shape.sst + i)));
    check_elements(form, slot->dest, expected, ELEMENTS);
}

static void transfer(const struct form *form, const struct route *route, struct slot *slot)
{
    struct call call = shape_of(form->op);
    call.ctx = route->ctx;
    call.pe = route->pe;
    call.dest = (char *)slot->dest + form->type->width;
    call.source = slot->source;
    call.sig_addr = &slot->signal;
    call.signal = NEW_SIGNAL;
    call.sig_op = route->index % 2 ? SHMEM_SIGNAL_ADD : SHMEM_SIGNAL_SET;
    form->call(&call);
}

static void check_puts(const struct route *route)
{
    struct forms forms = forms_between(PUT, PUT_SIGNAL);
    struct slot *slots = (struct slot *)route->memory;
    for (int id = 0; id < forms.count; id++)
        fill(forms.at[id], id, &slots[id]);
    shmem_barrier_all();
    for (int id = 0; id < forms.count; id++) {
        transfer(forms.at[id], route, &slots[id]);
        if (!(forms.at[id]->traits & NBI)) /* a blocking put has finished with its source */
            memset(slots[id].source, 0, sizeof slots[id].source);
    }
    shmem_ctx_quiet(route->ctx ? route->ctx : SHMEM_CTX_DEFAULT);
    shmem_sync_all();
    for (int id = 0; id < forms.count; id++) {
        uint64_t signal = NEW_SIGNAL + (route->index % 2 ? OLD_SIGNAL : 0);
        check_dest(forms.at[id], id, &slots[id], left);
        CHECK_THAT(slots[id].signal == (forms.at[id]->op == PUT_SIGNAL ? signal : OLD_SIGNAL),
                   "%s left the signal at %ld", forms.at[id]->name, (long)slots[id].signal);
    }
}

static void check_gets(const struct route *route)
{
    struct forms forms = forms_between(GET, IBGET);
    struct slot *slots = (struct slot *)route->memory;
    for (int id = 0; id < forms.count; id++)
        fill(forms.at[id], id, &slots[id]);
    shmem_barrier_all();
    for (int id = 0; id < forms.count; id++) {
        transfer(forms.at[id], route, &slots[id]);
        if (!(forms.at[id]->traits & NBI))
            check_dest(forms.at[id], id, &slots[id], right);
    }
    shmem_ctx_quiet(route->ctx ? route->ctx : SHMEM_CTX_DEFAULT);
    for (int id = 0; id < forms.count; id++)
        check_dest(forms.at[id], id, &slots[id], right);
}

TEST_CASE(forms_of_put)
{
    for_each_route(check_puts);
}

TEST_CASE(forms_of_get)
{
    for_each_route(check_gets);
}

/* Longer than any transfer here, so that an offset into it gives each sender its own bytes. */
static const char *noise(void)
{
    static long words[(1 << 20) / sizeof(long) + 1024];
    if (!words[0])
        for (size_t i = 0; i < COUNT(words); i++)
            words[i] = pattern(0, 0, (long)i);
    return (const char *)words;
}

TEST_CASE(rma_of_any_size_and_alignment)
{
    static const size_t sizes[] = {1,   2,   3,    7,    8,    9,    15,   17,    31,    33,     63,
                                   129, 255, 1025, 2047, 4096, 8191, 8193, 32769, 65536, 1048573};
    char *local = malloc(1 << 20);
    CHECK(local);
    for (size_t i = 0; i < 2 * COUNT(sizes); i++) {
        size_t bytes = sizes[i / 2];
        char *dest = arena[i % 2] + 1 + i % 13;
        bool nbi = i % 4 == 1 || i % 4 == 2;
        memset(dest - 1, GUARD, bytes + 2);
        shmem_barrier_all();
        (nbi ? shmem_putmem_nbi : shmem_putmem)(dest, noise() + me + i, bytes, right);
        shmem_barrier_all();
        CHECK_THAT(!memcmp(dest, noise() + left + i, bytes), "a put of %zu bytes", bytes);
        CHECK(dest[-1] == GUARD && dest[bytes] == GUARD);

        local[1 + bytes] = GUARD;
        (nbi ? shmem_getmem_nbi : shmem_getmem)(local + 1, dest, bytes, right);
        if (nbi)
            shmem_quiet();
        CHECK_THAT(!memcmp(local + 1, noise() + me + i, bytes), "a get of %zu bytes", bytes);
        CHECK_EQ(local[1 + bytes], GUARD);
        shmem_barrier_all();
    }
    free(local);
}

TEST_CASE(rma_with_long_strided_runs)
{
    /* Many small blocks, a few large ones, and blocks that touch. */
    static const struct {
        size_t bsize, nblocks;
        ptrdiff_t remote_stride, local_stride;
    } shapes[] = {{1, 2500, 3, 2}, {5, 300, 7, 5}, {3000, 3, 3001, 3500}, {4, 100, 4, 4}};
    enum { LENGTH = 11000 };
    static long back[LENGTH];
    const long *mine = (const long *)noise() + me, *theirs = (const long *)noise() + left;
    for (size_t s = 0; s < COUNT(shapes); s++) {
        size_t bsize = shapes[s].bsize, nblocks = shapes[s].nblocks;
        size_t remote = shapes[s].remote_stride, local = shapes[s].local_stride;
        long *dest = (long *)arena[s % 2];
        memset(dest, 0, sizeof back);
        memset(back, 0, sizeof back);
        shmem_barrier_all();
        if (bsize == 1)
            shmem_long_iput(dest, mine, remote, local, nblocks, right);
        else
            shmem_long_ibput(dest, mine, remote, local, bsize, nblocks, right);
        shmem_barrier_all();
        if (bsize == 1)
            shmem_long_iget(back, dest, local, remote, nblocks, right);
        else
            shmem_long_ibget(back, dest, local, remote, bsize, nblocks, right);
        for (size_t i = 0; i < LENGTH; i++) {
            bool was_put = i / remote < nblocks && i % remote < bsize;
            bool was_got = i / local < nblocks && i % local < bsize;
            CHECK_EQ(dest[i], was_put ? theirs[i / remote * local + i % remote] : 0);
            CHECK_EQ(back[i], was_got ? mine[i] : 0);
        }
        shmem_barrier_all();
    }
}

TEST_CASE(rma_reaches_every_pe_and_itself)
{
    for (int memory = 0; memory < MEMORIES; memory++) {
        long *from = (long *)arena[memory];
        for (int pe = 0; pe < npes; pe++)
            shmem_long_p(&from[me], pattern(me, pe, memory), pe);
        shmem_barrier_all();
        for (int pe = 0; pe < npes; pe++) {
            CHECK_EQ(from[pe], pattern(pe, me, memory));
            CHECK_EQ(shmem_long_g(&from[left], pe), pattern(left, pe, memory));
        }
    }
}

TEST_CASE(rma_of_nothing_takes_null_pointers)
{
    static uint64_t signal;
    shmem_long_put(NULL, NULL, 0, right);
    shmem_long_get(NULL, NULL, 0, right);
    shmem_putmem_nbi(NULL, NULL, 0, right);
    shmem_getmem_nbi(NULL, NULL, 0, right);
    shmem_long_iput(NULL, NULL, 1, 1, 0, right);
    shmem_long_iget(NULL, NULL, 1, 1, 0, right);
    shmem_long_ibput(NULL, NULL, 2, 2, 2, 0, right);
    shmem_long_ibget(NULL, NULL, 2, 2, 0, 2, right);
    shmem_putmem_signal(NULL, NULL, 0, &signal, 5, SHMEM_SIGNAL_SET, right);
    CHECK_EQ(shmem_signal_wait_until(&signal, SHMEM_CMP_NE, 0), 5);
}
