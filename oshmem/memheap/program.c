/* Reads the executable's layout from its program headers. */
#include "memheap/program.h"

#include <link.h>
#include <string.h>

#include "base/message.h"
#include "host/limits.h"

static struct memheap_program program;

static void add_area(uintptr_t start, uintptr_t end, bool writable, uintptr_t zero_from)
{
    if (start >= end)
        return;
    if (program.count == MEMHEAP_MAX_AREAS)
        base_fatal("the executable has more than %d loaded segments", MEMHEAP_MAX_AREAS);
    program.areas[program.count++] = (struct memheap_area){(char *)start, (char *)end, writable,
                                                           (char *)BASE_MAX(start, zero_from)};
}

/* The notes hold the linker's build ID, which tells programs of equal layout apart. A sanitizer's
 * guards may lie among them. */
__attribute__((no_sanitize("address"))) static void hash_notes(const char *notes, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        char byte = notes[i];
        program.fingerprint = base_hash(program.fingerprint, &byte, 1);
    }
}

static int read_headers(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    /* The loader protects the whole pages of RELRO once it has relocated them. */
    uintptr_t relro_start = 0, relro_end = 0;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &object->dlpi_phdr[i];
        if (header->p_type == PT_GNU_RELRO) {
            relro_start = object->dlpi_addr + header->p_vaddr;
            relro_end = (relro_start + header->p_memsz) & ~(host_page_bytes() - 1);
        }
    }

    program.fingerprint = base_hash(BASE_HASH_SEED, object->dlpi_phdr,
                                    object->dlpi_phnum * sizeof *object->dlpi_phdr);
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + header->p_vaddr, end = start + header->p_memsz;
        if (header->p_type == PT_NOTE)
            hash_notes((const char *)start, header->p_filesz);
        if (header->p_type != PT_LOAD)
            continue;
        uintptr_t writable_from = start;
        if (!(header->p_flags & PF_W))
            writable_from = end;
        else if (start >= relro_start && start < relro_end)
            writable_from = BASE_MIN(relro_end, end);
        add_area(start, writable_from, false, writable_from);
        add_area(writable_from, end, true, start + header->p_filesz);
    }
    return 1; /* the first object is the executable */
}

const struct memheap_program *memheap_program(void)
{
    if (!program.count)
        dl_iterate_phdr(read_headers, NULL);
    return &program;
}
