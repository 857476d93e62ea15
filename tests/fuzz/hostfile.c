/* libFuzzer target for the readers of hostfiles, --host and Slurm's lists. */
#include "base/message.h"
#include "tools/oshrun/hosts.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

/* Whatever was accepted must be safe to put on a command line, and take every PE. */
static void check_and_free(struct oshrun_hosts *hosts, const char *why, int pes)
{
    int slots = 0;
    for (int i = 0; i < hosts->count; i++) {
        const char *name = hosts->at[i].name;
        if (!*name || *name == '-' || strpbrk(name, " ,;'\"$\n") || hosts->at[i].slots < 1)
            abort();
        slots += hosts->at[i].slots;
    }
    if (slots != hosts->slots)
        abort();

    struct oshrun_options options = {.pes = pes,
                                     .layout.map_by = pes % 2 ? OSHRUN_NODE : OSHRUN_SLOT};
    if (!why && hosts->count) {
        if (oshrun_hosts_place(hosts, &options, 0))
            abort();
        for (int i = 0; i < hosts->count; i++)
            pes -= hosts->at[i].pes;
        if (pes)
            abort();
    }
    oshrun_hosts_free(hosts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    char *text = memcpy(base_calloc(bytes + 1, 1), data, bytes);
    const char *second = text + strlen(text) + (strlen(text) < bytes);
    int pes = (int)bytes + 1;
    struct oshrun_hosts hosts = {0};
    check_and_free(&hosts, oshrun_hosts_read_text(&hosts, text, bytes), pes);
    check_and_free(&hosts, oshrun_hosts_read_list(&hosts, text), pes);
    check_and_free(&hosts, oshrun_hosts_read_slurm(&hosts, text, second, second), pes);
    free(text);
    base_reasons_free();
    return 0;
}
