/* A race that is reported while another thread holds the dynamic loader's lock: it is in dlopen,
 * reading the FIFO that the argument names. */
#include <assert.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <shmem.h>
#include <sys/stat.h>
#include <unistd.h>

static void *load(void *path)
{
    return dlopen(path, RTLD_NOW);
}

int main(int argc, char **argv)
{
    static long target[4], source[4];
    shmem_init();
    assert(argc == 2 && mkfifo(argv[1], 0600) == 0);
    pthread_t loader;
    assert(pthread_create(&loader, NULL, load, argv[1]) == 0);
    int fifo = open(argv[1], O_WRONLY);
    assert(fifo >= 0);
    shmem_long_put_nbi(target, source, 4, 0);
    source[0] = 1;
    shmem_quiet();
    close(fifo);
    pthread_join(loader, NULL);
    shmem_finalize();
    return 0;
}
