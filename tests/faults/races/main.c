/* usage: PROGRAM racy|repaired [CASE [STATUS of PE 1 | global_exit]] */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cases.h"

int me;
bool repaired;

static struct {
    const char *name;
    void (*run)(void);
} cases[200];
static int count;

void add_case(const char *name, void (*run)(void))
{
    cases[count].name = name;
    cases[count++].run = run;
}

void keep(long value)
{
    (void)value;
}

int main(int argc, char **argv)
{
    int provided, ran = 0;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    me = shmem_my_pe();
    repaired = argc > 1 && strcmp(argv[1], "repaired") == 0;
    for (int i = 0; i < count; i++) {
        if (argc > 2 && strcmp(argv[2], cases[i].name) != 0)
            continue;
        cases[i].run();
        shmem_barrier_all();
        ran++;
    }
    if (me == 0)
        printf("ran %d cases\n", ran);
    if (argc > 3 && strcmp(argv[3], "global_exit") == 0)
        shmem_global_exit(0);
    shmem_finalize();
    return argc > 3 && me == 1 ? atoi(argv[3]) : 0;
}
