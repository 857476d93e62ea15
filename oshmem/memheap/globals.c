/* Puts the global variables in shared memory. The file holds the writable areas' pages, in order.
 *
 * The copies are raw system calls. A sanitizer would object to the guards between variables, and
 * may keep its own state among them, which must not change between the copy and the mapping. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/message.h"
#include "host/limits.h"
#include "memheap/program.h"

#define UNCHECKED __attribute__((no_sanitize("address", "thread")))

/* An area, widened to whole pages. */
struct pages {
    char *start;
    size_t bytes, filled_bytes, file_offset;
};

static struct pages moved[BASE_COUNT(((struct memheap_program *)0)->areas)];
static int moved_count;
static struct host_memfile file;
static size_t file_bytes, page_bytes;
static const char *refusal = "the library was not loaded under a launcher";
static BASE_THREAD_LOCAL char *snapshot; /* of the file, for the child of this thread's fork */

static struct pages pages_of(const struct memheap_area *area)
{
    size_t page = host_page_bytes(), offset = 0;
    for (const struct memheap_area *each = memheap_program()->areas;; each++) {
        char *start = each->start - (uintptr_t)each->start % page;
        size_t bytes = base_round_up((size_t)(each->end - start), page);
        if (each == area)
            return (struct pages){start, bytes,
                                  base_round_up((size_t)(each->zero_from - start), page), offset};
        offset += each->writable ? bytes : 0;
    }
}

UNCHECKED static bool transfer(long call, char *memory, size_t bytes, size_t offset)
{
    while (bytes) {
        long done = syscall(call, file.fd, memory, bytes, offset);
        if (done <= 0)
            return false;
        memory += done;
        offset += (size_t)done;
        bytes -= (size_t)done;
    }
    return true;
}

/* A zero-filled page that is neither present nor swapped was never written. */
UNCHECKED static bool copy_touched(const struct pages *pages, int pagemap)
{
    uint64_t entries[2048];
    for (size_t at = pages->filled_bytes; at < pages->bytes;) {
        size_t count = BASE_MIN(BASE_COUNT(entries), (pages->bytes - at) / page_bytes);
        size_t entry = (uintptr_t)(pages->start + at) / page_bytes;
        if (syscall(SYS_pread64, pagemap, entries, count * sizeof *entries,
                    entry * sizeof *entries) != (long)(count * sizeof *entries))
            return false;
        for (size_t i = 0; i < count; i++, at += page_bytes)
            if (entries[i] >> 62 && /* NOLINT(clang-analyzer-core.*): the system call filled it */
                !transfer(SYS_pwrite64, pages->start + at, page_bytes, pages->file_offset + at))
                return false;
    }
    return true;
}

UNCHECKED static bool move(const struct pages *pages, int pagemap)
{
    return transfer(SYS_pwrite64, pages->start, pages->filled_bytes, pages->file_offset) &&
           copy_touched(pages, pagemap) &&
           syscall(SYS_mmap, pages->start, pages->bytes, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_FIXED, file.fd, pages->file_offset) != -1;
}

/* Copies the file's data, which includes pages that only a neighbour has written. */
static bool fill_snapshot(void)
{
    for (off_t start = 0, end; (start = lseek(file.fd, start, SEEK_DATA)) >= 0; start = end) {
        end = lseek(file.fd, start, SEEK_HOLE);
        if (end < 0 || (size_t)end > file_bytes ||
            !transfer(SYS_pread64, snapshot + start, (size_t)(end - start), (size_t)start))
            return false;
    }
    return errno == ENXIO;
}

static void drop_snapshot(void)
{
    if (snapshot)
        munmap(snapshot, file_bytes);
    snapshot = NULL;
}

static void before_fork(void)
{
    if (!moved_count)
        return;
    snapshot = mmap(NULL, file_bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (snapshot == MAP_FAILED)
        snapshot = NULL;
    else if (!fill_snapshot())
        drop_snapshot();
}

UNCHECKED static void in_child(void)
{
    if (!moved_count)
        return;
    for (int i = 0; i < moved_count; i++) {
        if (!snapshot ||
            syscall(SYS_mremap, snapshot + moved[i].file_offset, moved[i].bytes, moved[i].bytes,
                    MREMAP_MAYMOVE | MREMAP_FIXED, moved[i].start) == -1) {
            base_warn("fork: the child cannot have its own global variables; check ulimit -v, or "
                      "set SHMEM_DIRECT=0");
            _exit(127);
        }
    }
    snapshot = NULL;
    moved_count = 0;
    close(file.fd);
    refusal = "this process is a fork of the one that was launched";
}

static const char *move_all(int pagemap)
{
    const struct memheap_program *program = memheap_program();
    int count = 0;
    for (int i = 0; i < program->count; i++) {
        if (program->areas[i].writable) {
            moved[count] = pages_of(&program->areas[i]);
            file_bytes += moved[count++].bytes;
        }
    }
    const char *why = host_memfile_create(&file, "isomer-globals", file_bytes, 0);
    if (why)
        return why;

    /* Registered early, so the program's own handlers run inside these. */
    pthread_atfork(before_fork, drop_snapshot, in_child);
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    while (moved_count < count && move(&moved[moved_count], pagemap))
        moved_count++;
    int error = errno;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return moved_count == count ? NULL : base_reason("moving them: %s", base_explain_errno(error));
}

void memheap_share_globals(void)
{
    page_bytes = host_page_bytes();
    const char *why = "the process already had threads when it loaded the library";
    int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (pagemap < 0) {
        why = base_reason("/proc/self/pagemap: %s", base_explain_errno(errno));
    } else {
        if (host_read_number("/proc/self/status", "Threads:", 0) == 1)
            why = move_all(pagemap);
        close(pagemap);
    }
    refusal = why;
}

const char *memheap_globals_file(struct host_memfile *shared)
{
    *shared = file;
    return refusal;
}

const char *memheap_map_area(const char *start, const struct host_memfile *theirs, void **view)
{
    const struct memheap_area *area = memheap_program()->areas;
    while (area->start != start)
        area++;
    struct pages pages = pages_of(area);
    void *mapped = NULL;
    const char *why = host_memfile_map(theirs, pages.file_offset, pages.bytes, &mapped);
    if (!why)
        *view = (char *)mapped + (area->start - pages.start);
    return why;
}

void memheap_unmap_area(char *view, size_t bytes)
{
    size_t lead = (uintptr_t)view % host_page_bytes();
    munmap(view - lead, bytes + lead);
}
