/* A message names the line of the call, or as much of that as the program's file still tells. */
#include <stdlib.h>

#include "tests/faults/expect.h"

static const char source[] = "#include <shmem.h>\n"
                             "static long word;\n"
                             "int main(int argc, char **argv)\n"
                             "{\n"
                             "    if (argc > 1)\n"
                             "        return shmem_my_pe() + !argv;\n"
                             "    shmem_init();\n"
                             "    shmem_p(&word, 1L, 77);\n"
                             "    shmem_finalize();\n"
                             "}\n";

static const struct job_result *run(const char *compiler, const char *file)
{
    const char *program = job_format("%s/stray", job_scratch());
    job_ok(JOB(.shell = job_format("%s $(printf '%%s\\n' $CFLAGS | grep fsanitize) '%s' -o '%s'",
                                   compiler, job_file(file, source), program)));
    return job_run(JOB(.program = program));
}

#define MISTAKE "PE 0: shmem_long_p: target PE 77 does not exist; * "

Test(lines, optimised_c)
{
    expect_only_line(run("oshcc -g -O2", "stray.c"), 1, MISTAKE "(at stray.c:8)");
    expect_only_line(
        job_run(JOB(.program = job_format("%s/stray", job_scratch()), .args = LIST("x"))), 1,
        "*shmem_my_pe: called before shmem_init; * (at stray.c:6)");
}

Test(lines, overloads_of_cxx)
{
    expect_only_line(run("oshc++ -g", "stray.cpp"), 1, MISTAKE "(at stray.cpp:8)");
}

Test(lines, clang)
{
    job_need_command("clang");
    const char *flags = getenv("CFLAGS");
    if (flags && strstr(flags, "-fsanitize"))
        cr_skip_test("the library has gcc's sanitizer");
    expect_only_line(run("OSHMEM_CC=clang oshcc -g -O2", "stray.c"), 1, MISTAKE "(at stray.c:8)");
}

Test(lines, function_without_debug_information)
{
    expect_only_line(run("oshcc", "stray.c"), 1, MISTAKE "(at main+0x*)");
}

Test(lines, address_without_symbols)
{
    expect_only_line(run("oshcc -s", "stray.c"), 1, MISTAKE "(at stray+0x*)");
}
