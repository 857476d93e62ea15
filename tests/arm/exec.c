/* Criterion runs each test by executing its own program again, which the kernel of another machine
 * cannot do. Preloaded, this puts qemu before that command. */
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_WORDS = 64 };

/* Other commands that a test runs are this machine's, and cannot load this library. */
__attribute__((constructor)) static void leave_environment(void)
{
    unsetenv("LD_PRELOAD");
}

int execve(const char *path, char *const argv[], char *const envp[])
{
    const char *words[MAX_WORDS] = {"env", "qemu-aarch64", path};
    for (int i = 1; argv[i]; i++) {
        if (i + 3 == MAX_WORDS) {
            errno = E2BIG;
            return -1;
        }
        words[i + 2] = argv[i];
    }
    return (int)syscall(SYS_execve, "/usr/bin/env", words, envp);
}
