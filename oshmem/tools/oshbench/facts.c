/* What a reader needs to know about a run: PE 0's machine, the versions and the components. */
#include "oshbench.h"

#include <stdarg.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

/* The standard has every library supply this header, even with nothing in it. */
#include <shmemx.h>

enum { MAX_FACTS = 16 };

static struct fact facts[MAX_FACTS + 1];
static size_t fact_count;

__attribute__((format(printf, 2, 3))) static void note(const char *name, const char *format, ...)
{
    struct fact *fact = &facts[fact_count++];
    va_list arguments;

    fact->name = name;
    va_start(arguments, format);
    vsnprintf(fact->value, sizeof fact->value, format, arguments);
    va_end(arguments);
}

static void note_cpu(const char *fallback)
{
    FILE *file = fopen("/proc/cpuinfo", "r");
    char line[256], model[256] = "";

    while (file && !*model && fgets(line, sizeof line, file))
        if (sscanf(line, "model name : %255[^\n]", model) != 1)
            *model = '\0';
    if (file)
        fclose(file);
    note("cpu", "%s", *model ? model : fallback);
    note("cpus", "%ld", sysconf(_SC_NPROCESSORS_ONLN));
}

static void note_machine(void)
{
    struct utsname system = {0};
    time_t now = time(NULL);
    char date[32];

    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));
    note("date", "%s", date);
    uname(&system);
    note("host", "%s", system.nodename);
    note("system", "%s %s %s", system.sysname, system.release, system.machine);
    note_cpu(system.machine);
#ifdef __clang__
    note("compiler", "%s", __VERSION__);
#else
    note("compiler", "gcc %s", __VERSION__);
#endif
}

static void note_component(const char *framework)
{
#ifdef SHMEMX_ISOMER
    const char *name = shmemx_component_name(framework);
#else
    const char *name = NULL;
#endif

    note(framework, "%s", name ? name : "");
}

static void note_library(void)
{
    char name[SHMEM_MAX_NAME_LEN];
    int major, minor, level;

#ifdef OSHMEM_RELEASE_VERSION /* Open MPI's name for itself is only a web address. */
    snprintf(name, sizeof name, "Open MPI %d.%d.%d", OSHMEM_MAJOR_VERSION, OSHMEM_MINOR_VERSION,
             OSHMEM_RELEASE_VERSION);
#else
    shmem_info_get_name(name);
#endif
    note("library", "%s", name);
    shmem_info_get_version(&major, &minor);
    note("openshmem", "%d.%d", major, minor);
    note("pes", "%d", shmem_n_pes());
    shmem_query_thread(&level);
    note("thread_multiple", "%s", level == SHMEM_THREAD_MULTIPLE ? "yes" : "no");
    note_component("spml");
    note_component("sshmem");
    note_component("scoll");
}

const struct fact *facts_gather(void)
{
    note_library();
    note_machine();
    return facts;
}
