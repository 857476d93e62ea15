/* Puts the global variables in shared memory. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/message.h"
#include "host/limits.h"
#include "memheap/fork.h"

static struct memheap_shared shared;
static size_t page_bytes;
static const char *refusal = "the library was not loaded under a launcher";

static struct memheap_extent extent_of(const struct memheap_area *area)
{
    size_t page = host_page_bytes(), offset = 0;
    for (const struct memheap_area *each = memheap_program()->areas;; each++) {
        char *start = each->start - (uintptr_t)each->start % page;
        size_t bytes = base_round_up((size_t)(each->end - start), page);
        if (each == area)
            return (struct memheap_extent){
                start, bytes, base_round_up((size_t)(each->zero_from - start), page), offset};
        offset += each->writable ? bytes : 0;
    }
}

/* Of the pages that began as zeros, copies those that may have been written. The top two bits of a
 * page's entry in the pagemap say that it is present or swapped. */
MEMHEAP_UNCHECKED static bool copy_touched(const struct memheap_extent *extent, int pagemap)
{
    uint64_t entries[2048];
    for (size_t at = extent->filled_bytes; at < extent->bytes;) {
        size_t count = BASE_MIN(BASE_COUNT(entries), (extent->bytes - at) / page_bytes);
        size_t entry = (uintptr_t)(extent->start + at) / page_bytes;
        if (syscall(SYS_pread64, pagemap, entries, count * sizeof *entries,
                    entry * sizeof *entries) != (long)(count * sizeof *entries))
            return false;
        for (size_t i = 0; i < count; i++, at += page_bytes)
            if (entries[i] >> 62 && /* NOLINT(clang-analyzer-core.*): the system call filled it */
                !memheap_file_io(SYS_pwrite64, shared.file.fd, extent->start + at, page_bytes,
                                 extent->file_offset + at))
                return false;
    }
    return true;
}

MEMHEAP_UNCHECKED static bool move(const struct memheap_extent *extent, int pagemap)
{
    return memheap_file_io(SYS_pwrite64, shared.file.fd, extent->start, extent->filled_bytes,
                           extent->file_offset) &&
           copy_touched(extent, pagemap) &&
           syscall(SYS_mmap, extent->start, extent->bytes, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_FIXED, shared.file.fd, extent->file_offset) != -1;
}

static const char *move_all(int pagemap)
{
    const struct memheap_program *program = memheap_program();
    int count = 0;
    for (int i = 0; i < program->count; i++) {
        if (program->areas[i].writable) {
            shared.extents[count] = extent_of(&program->areas[i]);
            shared.file_bytes += shared.extents[count++].bytes;
        }
    }
    const char *why = host_memfile_create(&shared.file, "isomer-globals", shared.file_bytes, 0);
    if (why)
        return why;

    memheap_fork_start(&shared);
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    while (shared.count < count && move(&shared.extents[shared.count], pagemap))
        shared.count++;
    int error = errno;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return shared.count == count ? NULL : base_reason("moving them: %s", base_explain_errno(error));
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

const char *memheap_globals_file(struct host_memfile *file)
{
    *file = shared.file;
    if (refusal)
        return refusal;
    if (!shared.count)
        return "this process is a fork of the one that was launched";
    return host_memfile_is_open(file) ? NULL : "the program has closed their file's descriptor";
}

const char *memheap_map_area(const char *start, const struct host_memfile *theirs, void **view)
{
    const struct memheap_area *area = memheap_program()->areas;
    while (area->start != start)
        area++;
    struct memheap_extent extent = extent_of(area);
    void *mapped = NULL;
    const char *why = host_memfile_map(theirs, extent.file_offset, extent.bytes, &mapped);
    if (!why)
        *view = (char *)mapped + (area->start - extent.start);
    return why;
}

void memheap_unmap_area(char *view, size_t bytes)
{
    size_t lead = (uintptr_t)view % host_page_bytes();
    munmap(view - lead, bytes + lead);
}
