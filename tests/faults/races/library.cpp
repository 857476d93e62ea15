/* C++, whose library starts threads and copies data out of the compiler's sight. */
#include <algorithm>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "cases.h"

namespace space
{
long table[N];
}

CASE(algorithm_and_put, "space::table")
{
    std::vector<long> copy(N);
    if (me == 0)
        shmem_put(space::table, values, N, 1); /* RACE */
    if (repaired)
        shmem_barrier_all();
    if (me == 1)
        std::copy(space::table, space::table + N, copy.begin()); /* RACE */
    keep(copy[0]);
}

CASE(thread_and_future, "nothing orders the two threads")
{
    static long remote;
    std::vector<long> got(1);
    std::promise<void> promise;
    std::future<void> future = promise.get_future();
    std::thread other([&] {
        shmem_get(got.data(), &remote, 1, 1); /* RACE */
        promise.set_value();
    });
    if (repaired)
        future.wait();
    keep(got[0]); /* RACE */
    other.join();
}
