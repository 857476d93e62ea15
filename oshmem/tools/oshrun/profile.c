#include "tools/oshrun/profile.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "diagnose/profile/file.h"

static struct profile_file file;
static bool drafted;

static void discard(int status)
{
    (void)status;
    oshrun_profile_settle(false);
}

const char *oshrun_profile_prepare(const char *name, bool dry_run)
{
    const char *why = profile_file_open(&file, name);
    if (why)
        return why;
    drafted = true;
    base_reporter.abort = discard;

    setenv("SHMEM_PROFILE", file.path, 1);
    if (dry_run)
        oshrun_profile_settle(false);
    else
        setenv(PROFILE_DRAFT_VARIABLE, file.draft + strlen(file.path), 1);
    return NULL;
}

void oshrun_profile_settle(bool job_succeeded)
{
    if (!drafted)
        return;
    drafted = false;
    struct stat draft;
    if (job_succeeded && stat(file.draft, &draft) == 0 && draft.st_size > 0) {
        const char *why = profile_file_commit(&file, file.path);
        if (why)
            base_warn("%s", why);
        return;
    }
    unlink(file.draft);
    if (job_succeeded)
        base_warn("no profile reached %s; PE 0 writes it on its own host, when it finalizes",
                  file.path);
}
