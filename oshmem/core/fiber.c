/* swapcontext makes a system call each time. So makecontext only starts a fiber, and from then on
 * _longjmp switches. Its fortified form refuses to jump between stacks. */
#undef _FORTIFY_SOURCE
#include "core/fiber.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "base/message.h"
#include "base/settings.h"
#include "host/limits.h"

/* As large as a thread's whole stack, so that no frame that works elsewhere steps over it. The odd
 * page spreads the stacks over all sets of the TLB. */
#define GUARD_BYTES (8 * BASE_MIB + host_page_bytes())
#define LEAST_STACK_BYTES (64 * BASE_KIB) /* UCX connects on it */
#define SIGNAL_STACK_BYTES (256 * BASE_KIB)

/* A stack takes two mappings, of which Linux by default gives a process 65,530. */
enum { MOST_STACKS = 8192, STACKS_ANY_THREAD_GETS = 32 };

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the sanitizers' names, NULL without them */
#define OPTIONAL __attribute__((weak, visibility("default")))
OPTIONAL void __sanitizer_start_switch_fiber(void **state, const void *stack, size_t bytes);
OPTIONAL void __sanitizer_finish_switch_fiber(void *state, const void **stack, size_t *bytes);
OPTIONAL void __asan_unpoison_memory_region(const volatile void *start, size_t bytes);
OPTIONAL void *__tsan_get_current_fiber(void);
OPTIONAL void *__tsan_create_fiber(unsigned flags);
OPTIONAL void __tsan_destroy_fiber(void *fiber);
OPTIONAL void __tsan_switch_to_fiber(void *fiber, unsigned flags);
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

static BASE_THREAD_LOCAL struct core_fiber *running, *previous;
static atomic_uint stacks; /* of all threads */

static size_t stack_bytes(void)
{
    size_t wanted = (size_t)base_setting_number(BASE_SETTING_FORALL_STACK_SIZE);
    return base_round_up(BASE_MAX(wanted, LEAST_STACK_BYTES), host_page_bytes());
}

/* ---- Overflows ---- */

static struct sigaction earlier_action;
static pthread_key_t signal_stack;

static void on_fault(int number, siginfo_t *info, void *context)
{
    if (running && running->stack &&
        (uintptr_t)running->stack - (uintptr_t)info->si_addr <= GUARD_BYTES) {
        base_routine = "shmemx_forall";
        base_fatal("an iteration overflowed its stack of %s; raise SHMEM_FORALL_STACK_SIZE",
                   base_size_text(stack_bytes()));
    }
    if ((unsigned)earlier_action.sa_flags & SA_RESETHAND)
        signal(number, SIG_DFL);
    if (earlier_action.sa_flags & SA_SIGINFO) {
        earlier_action.sa_sigaction(number, info, context);
    } else if (earlier_action.sa_handler != SIG_DFL && earlier_action.sa_handler != SIG_IGN) {
        earlier_action.sa_handler(number);
    } else {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void free_signal_stack(void *memory)
{
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(memory);
}

static void install_handler(void)
{
    pthread_key_create(&signal_stack, free_signal_stack);
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              &earlier_action);
}

static void catch_overflows(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handler);
    stack_t now;
    if (sigaltstack(NULL, &now) != 0 || !(now.ss_flags & SS_DISABLE))
        return;
    now = (stack_t){.ss_sp = base_calloc(1, SIGNAL_STACK_BYTES), .ss_size = SIGNAL_STACK_BYTES};
    pthread_setspecific(signal_stack, now.ss_sp);
    sigaltstack(&now, NULL);
}

/* ---- Stacks ---- */

struct core_fiber *core_fiber_create(void (*start)(void), size_t bytes)
{
    static BASE_THREAD_LOCAL unsigned made;
    size_t stack = stack_bytes(), whole = GUARD_BYTES + stack;
    if (made >= STACKS_ANY_THREAD_GETS && stacks >= MOST_STACKS)
        return NULL;
    /* Under ulimit -v, only a thread's first one may take from the half that the program needs. */
    if (made && host_address_space_left() < base_soft_limit(RLIMIT_AS) / 2)
        return NULL;
    char *guard = mmap(NULL, whole, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (guard == MAP_FAILED)
        return NULL;
    if (mprotect(guard + GUARD_BYTES, stack, PROT_READ | PROT_WRITE) != 0) {
        munmap(guard, whole);
        return NULL;
    }
    stacks++;
    catch_overflows();

    /* Tops at one offset of their pages would all compete for the same sets of the cache. */
    size_t stagger = made++ % 32 * BASE_CACHE_LINE;
    struct core_fiber *fiber =
        (void *)(guard + whole - base_round_up(bytes, BASE_CACHE_LINE) - stagger);
    *fiber =
        (struct core_fiber){.start = start, .stack = guard + GUARD_BYTES, .stack_bytes = stack};
    if (__tsan_create_fiber)
        fiber->thread_state = __tsan_create_fiber(0);
    return fiber;
}

void core_fiber_destroy(struct core_fiber *fiber)
{
    struct core_fiber gone = *fiber;
    if (running == fiber)
        running = NULL;
    if (__tsan_destroy_fiber)
        __tsan_destroy_fiber(gone.thread_state);
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(gone.stack, gone.stack_bytes);
    munmap((char *)gone.stack - GUARD_BYTES, GUARD_BYTES + gone.stack_bytes);
    stacks--;
}

/* ---- Switching ---- */

static void arrive(void)
{
    /* It also learns where the thread's own stack lies, which is needed to switch back. */
    if (BASE_UNLIKELY(__sanitizer_finish_switch_fiber))
        __sanitizer_finish_switch_fiber(running->address_state, &previous->stack,
                                        &previous->stack_bytes);
}

static void begin(void)
{
    arrive();
    void (*start)(void) = running->start;
    running->start = NULL;
    start();
}

/* It never returns, so AddressSanitizer's marks around `context` would stay on the stack. */
static __attribute__((noinline, no_sanitize_address)) void launch(struct core_fiber *fiber)
{
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = (void *)fiber->stack,
                                 .ss_size = (size_t)((char *)fiber - (const char *)fiber->stack)};
    context.uc_link = NULL;
    makecontext(&context, begin, 0);
    setcontext(&context);
}

void core_fiber_switch(struct core_fiber *from, struct core_fiber *to)
{
    if (_setjmp(from->saved)) {
        arrive();
        return;
    }
    previous = from;
    running = to;
    if (BASE_UNLIKELY(__sanitizer_start_switch_fiber))
        __sanitizer_start_switch_fiber(&from->address_state, to->stack, to->stack_bytes);
    if (BASE_UNLIKELY(__tsan_switch_to_fiber)) {
        from->thread_state = __tsan_get_current_fiber();
        __tsan_switch_to_fiber(to->thread_state, 0);
    }
    if (BASE_UNLIKELY(to->start))
        launch(to);
    _longjmp(to->saved, 1);
}
