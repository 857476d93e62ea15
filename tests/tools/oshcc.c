#include <string.h>

#include "tests/support/job.h"

/* Runs a script in a folder that holds hello.c, which prints the library's name. */
static const struct job_result *in_scratch(const char *script)
{
    job_file("hello.c", "#include <shmem.h>\n"
                        "#include <stdio.h>\n"
                        "int main(void)\n"
                        "{\n"
                        "    char name[SHMEM_MAX_NAME_LEN];\n"
                        "    shmem_init();\n"
                        "    shmem_info_get_name(name);\n"
                        "    shmem_finalize();\n"
                        "    return puts(name) < 0;\n"
                        "}\n");
    return job_ok(JOB(.shell = job_format("set -e; cd '%s'; %s", job_scratch(), script)));
}

Test(oshcc, compiles_and_links_in_steps_without_a_warning)
{
    job_need_command("clang");
    const struct job_result *result =
        in_scratch("export OSHMEM_CC='clang -Werror'; oshcc -E hello.c >/dev/null; "
                   "oshcc -c -fPIC hello.c; oshcc -shared -Wl,-z,defs hello.o -o hello.so; "
                   "unset OSHMEM_CC; oshcc $CFLAGS hello.o; ./a.out");
    job_expect_out(result, "Isomer");
    job_expect_silent(result);
}

Test(oshcc, our_header_and_library_win)
{
    job_file("shmem.h", "#error the wrong header\n");
    job_file("libshmem.so", "the wrong library\n");
    job_expect_out(in_scratch("oshc++ $CFLAGS -I. -L. -x c++ hello.c; ./a.out"), "Isomer");
}

Test(oshcc, finds_its_tree_through_a_link_and_after_a_move)
{
    const struct job_result *result =
        in_scratch("mkdir -p 'a b,c/bin'; cp \"$BUILD/bin/oshcc\" 'a b,c/bin'; "
                   "ln -s \"$BUILD/include\" \"$BUILD/lib\" 'a b,c'; ln -s 'a b,c/bin/oshcc' link; "
                   "./link $CFLAGS hello.c; ./a.out; ./link --showme:compile");
    job_expect_out(result, "Isomer");
    job_expect_out(result, "/a b,c/include' -pthread\n");
}

Test(oshcc, showme_prints_the_command)
{
    const struct job_result *result =
        in_scratch("OSHMEM_CXX='my cxx' oshc++ --showme '-DA=\"b c\"' x");
    cr_expect(!strncmp(result->out, "my cxx ", 7), "%s", result->out);
    job_expect_out(result, " '-DA=\"b c\"' x ");
    job_expect_out(result, " -lshmem\n");
    cr_expect(!strstr(in_scratch("oshcc --showme -c x.c")->out, "-lshmem"));
}

Test(oshcc, questions_reach_the_compiler)
{
    cr_expect_str_eq(in_scratch("oshcc -v; oshcc --version")->out, in_scratch("cc --version")->out);
}

Test(oshcc, a_missing_compiler_is_named)
{
    job_expect_status(job_fails(JOB(.shell = "OSHMEM_CC=nope oshcc x.c"), "cannot run nope"), 127);
}
