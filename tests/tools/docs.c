/* Builds each complete program in README.md and docs/, and runs it on 4 PEs. It must succeed,
 * unless the line above its ```c fence says otherwise:
 *
 *     <!-- test: prints TEXT -->     it must also print TEXT
 *     <!-- test: fails TEXT -->      it must fail, with TEXT on stderr
 *     <!-- test: builds -->          it is not run */
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/job.h"

#define OPEN "\n```c\n"
#define MAIN "int main("

/* The rest of the line that ends at `end`, if it is a test comment of this kind. */
static const char *wish(const char *page, const char *end, const char *kind)
{
    const char *line = end, *start = job_format("<!-- test: %s", kind);
    while (line > page && line[-1] != '\n')
        line--;
    if (strncmp(line, start, strlen(start)) != 0)
        return NULL;
    line += strlen(start) + 1;
    int length = (int)(end - line) - (int)strlen(" -->");
    return job_format("%.*s", length > 0 ? length : 0, line);
}

static void try_program(const char *name, const char *code, const char *page, const char *fence)
{
    bool mpi = strstr(code, "<mpi.h>");
    const char *source = job_file(job_format("%s.c", name), code);
    const char *program = job_format("%s/%s", job_scratch(), name);
    job_ok(JOB(.argv = LIST("sh", "-c", "oshcc $CFLAGS -O0 -Wall -Werror \"$0\" -o \"$1\"", source,
                            program),
               .env = LIST(job_format("OSHMEM_CC=%s", mpi ? "mpicc" : getenv("CC") ?: "cc"))));
    if (wish(page, fence, "builds"))
        return;

    const struct job *job = JOB(.program = program, .npes = 4);
    const char *fails = wish(page, fence, "fails"), *prints = wish(page, fence, "prints");
    if (fails)
        job_fails(job, fails);
    else
        job_expect_out(job_ok(job), prints ? prints : "");
}

static int try_page(const char *path, bool with_mpi)
{
    const char *page = job_ok(JOB(.argv = LIST("cat", path)))->out;
    int found = 0, tried = 0;
    for (const char *fence = page; (fence = strstr(fence, OPEN)); fence++) {
        const char *start = fence + strlen(OPEN), *end = strstr(start, "\n```");
        cr_assert_not_null(end, "%s has a fence that does not end", path);
        const char *code = job_format("%.*s\n", (int)(end - start), start);
        if (!strstr(code, MAIN))
            continue;
        found++;
        if (with_mpi == !!strstr(code, "<mpi.h>")) {
            try_program(job_format("%s-%d", strrchr(path, '/') + 1, found), code, page, fence);
            tried++;
        }
    }
    cr_expect_eq(found, job_count(page, MAIN), "%s has a program outside a ```c fence", path);
    return tried;
}

static void try_pages(bool with_mpi)
{
    glob_t pages;
    int tried = 0;
    cr_assert_eq(glob(JOB_SOURCE "/{README,docs/*}.md", GLOB_BRACE, NULL, &pages), 0);
    for (size_t i = 0; i < pages.gl_pathc; i++)
        tried += try_page(pages.gl_pathv[i], with_mpi);
    globfree(&pages);
    cr_expect_gt(tried, 0);
}

Test(docs, programs_work)
{
    try_pages(false);
}

Test(docs, programs_with_mpi_work)
{
    job_need_command("mpicc");
    setenv("LSAN_OPTIONS", "detect_leaks=0", 1); /* Open MPI leaks */
    try_pages(true);
}
