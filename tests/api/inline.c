/* The direct path as it compiles into a program. */
#include "tests/support/job.h"

/* 3 places and 2 contexts, with one call of each wrapped routine. */
#define ALL_CALLS "24 calls\n"

#define WRAPPED                                                                                 \
    "-DWRAPPED -Wl,--wrap=shmem_int_p,--wrap=shmem_double_g,--wrap=shmem_ctx_int_atomic_fetch," \
    "--wrap=shmem_int_get "

static const char *build(const char *command, const char *source)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    cr_skip_test("a sanitizer turns inlining off");
#endif
    const char *program = job_format("%s/program", job_scratch());
    job_expect_silent(job_ok(JOB(.shell = job_format("%s -O2 -Wall -Wextra -Werror -I. %s -o %s",
                                                     command, source, program))));
    return program;
}

static const char *build_with(const char *compiler, bool cxx, const char *flags, const char *name)
{
    job_need_command(compiler);
    return build(job_format("OSHMEM_CC=%1$s OSHMEM_CXX=%1$s %2$s %3$s", compiler,
                            cxx ? "oshc++ -xc++" : "oshcc", flags),
                 job_format("tests/api/programs/%s.c", name));
}

static void inlines_and_falls_back(const char *compiler, bool cxx, const char *flags)
{
    const char *program = build_with(compiler, cxx, job_format(WRAPPED "%s", flags), "inline");
    cr_expect_str_eq(job_ok(JOB(.program = program, .npes = 3))->out, "0 calls\n");
    job_expect_out(job_ok(JOB(.program = program, .npes = 2, .env = LIST("SHMEM_DIRECT=0"))),
                   ALL_CALLS);
    job_ok(JOB(.program = build_with(compiler, cxx, flags, "wrapped"), .npes = 2));
}

Test(inlining, works_with_clang)
{
    inlines_and_falls_back("clang", false, "");
}

Test(inlining, works_with_gxx_in_a_fixed_position)
{
    inlines_and_falls_back("g++", true, "-fno-pie -no-pie");
}

Test(inlining, works_with_clangxx)
{
    inlines_and_falls_back("clang++", true, "");
}

Test(inlining, leaves_mistakes_watchers_and_tools_their_calls)
{
    const char *program = build_with("gcc", false, WRAPPED, "inline");
    cr_expect_str_eq(job_ok(JOB(.program = program, .npes = 2))->out, "0 calls\n");

    static const char *const mistakes[][2] = {
        {"pe", "shmem_int_p: target PE 2 does not exist"},
        {"address", "is not symmetric"},
        {"alignment", "is misaligned"},
        {"context", "the context is SHMEM_CTX_INVALID"},
        {"length", "has 8 bytes left in its segment"},
        {"late", "shmem_int_p: called after shmem_finalize"},
    };
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++)
        job_fails(JOB(.program = program, .npes = 2, .args = LIST(mistakes[i][0])), mistakes[i][1]);

    const char *tool = job_format("%s/tool.so", job_scratch());
    job_ok(JOB(.shell = job_format("oshcc -shared -fPIC %s -o %s",
                                   job_file("tool.c", "#include <pshmem.h>\n"
                                                      "void shmem_int_p(int *d, int v, int pe)\n"
                                                      "{ pshmem_int_p(d, v, pe); }\n"),
                                   tool)));
    const char *const *settings = LIST(job_format("LD_PRELOAD=%s", tool),
                                       job_format("SHMEM_PROFILE=%s/p.json", job_scratch()));
    for (; *settings; settings++)
        job_expect_out(job_ok(JOB(.program = program, .npes = 2, .options = LIST("-x", *settings))),
                       ALL_CALLS);
}

Test(inlining, sees_a_tool_in_another_file_and_a_macro_turns_it_off)
{
    const char *user = job_file("user.c", "#include <shmem.h>\n"
                                          "int seen, word;\n"
                                          "int main(void)\n"
                                          "{ shmem_init(); for (int i = 0; i < 5; i++)\n"
                                          "  { shmem_int_p(&word, i, 0); }\n"
                                          "  shmem_finalize(); return seen; }\n");
    const char *tool = job_file("tool.c", "#include <pshmem.h>\n"
                                          "extern int seen;\n"
                                          "void NAME(int *d, int v, int pe)\n"
                                          "{ seen++; pshmem_int_p(d, v, pe); }\n");
    const char *const *commands =
        LIST("oshcc -DNAME=shmem_int_p",
             "oshcc -DNAME=__wrap_shmem_int_p -Wl,--wrap=shmem_int_p -DISOMER_NO_INLINE");
    for (; *commands; commands++)
        job_expect_status(
            job_run(JOB(.program = build(*commands, job_format("%s %s", user, tool)), .npes = 1)),
            5);
}
