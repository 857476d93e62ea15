/* For tests of the profile. */
#ifndef TESTS_SUPPORT_PROFILE_H
#define TESTS_SUPPORT_PROFILE_H

#include "tests/support/job.h"

/* Runs Python statements in which `p` is the profile in a .json file or a page. */
static inline void profile_expect(const char *path, const char *statements)
{
    static const char load[] =
        "import json, re, sys\n"
        "text = open(sys.argv[1], encoding='utf-8').read()\n"
        "if not sys.argv[1].endswith('.json'):\n"
        "    text = re.search('id=\"profile\">(.*?)</script', text, re.S | re.I)[1]\n"
        "p = json.loads(text)\n";
    job_ok(JOB(.argv = LIST("python3", "-Sc", job_format("%s%s", load, statements), path)));
}

static inline const char *profile_path(const char *name)
{
    return job_format("%s/%s", job_scratch(), name);
}

/* Markup, quotes, a format, a control character and a byte that is not UTF-8. */
#define PROFILE_HOSTILE_NAME "<img src=x onerror=alert(1)>&amp;"
#define PROFILE_HOSTILE_ARGUMENT "</script><!--<script>'\"\\%s%n\n\x01\xff\xc3\xa9"

#endif
