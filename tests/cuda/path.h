/* Gives a job the stand-in driver. The Makefile lists the tests that need it built. */
#ifndef TESTS_CUDA_PATH_H
#define TESTS_CUDA_PATH_H

#include <stdlib.h>

#include "tests/support/job.h"

#define STANDIN_FOLDER JOB_BUILD "/tests/cuda"

/* A setting that makes the job find its driver in the folder, or where it would anyway. */
static inline const char *driver_in(const char *folder)
{
    const char *path = getenv("LD_LIBRARY_PATH");
    return job_format("LD_LIBRARY_PATH=%s%s%s", folder, *folder && path ? ":" : "",
                      path ? path : "");
}

/* UCX's own CUDA module would start the driver first, and needs more than the stand-in has. */
#define DRIVER_SETTINGS(folder) driver_in(folder), "UCX_MODULES=^cuda"
#define STANDIN DRIVER_SETTINGS(STANDIN_FOLDER)

#endif
