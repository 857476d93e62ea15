/* Programs that are built with a sanitizer. */
#ifndef ISOMER_SANITIZERS_H
#define ISOMER_SANITIZERS_H

#ifdef __has_feature
#define ISOMER_HAS_FEATURE(name) __has_feature(name)
#else
#define ISOMER_HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || \
    ISOMER_HAS_FEATURE(address_sanitizer) || ISOMER_HAS_FEATURE(thread_sanitizer)
#define ISOMER_SANITIZED 1
#endif

/* Reports that no program could avoid. Only the executable can tell a sanitizer to leave them out,
 * hence these weak definitions. A file that has its own defines ISOMER_NO_SANITIZER_DEFAULTS. */
#ifndef ISOMER_NO_SANITIZER_DEFAULTS
#define ISOMER_SANITIZER_DEFAULT(name, text)                                   \
    __attribute__((weak, used, visibility("default"))) const char *name(void); \
    const char *name(void)                                                     \
    {                                                                          \
        return text;                                                           \
    }

#ifdef __cplusplus
extern "C" {
#endif

/* PMIx 4.2 loses a few hundred bytes, on a thread of its own. Up to gcc 13 and clang 16, the leak
 * check guesses the size of a loaded plugin's thread-local block, and at some addresses crashes. */
#if defined(__SANITIZE_ADDRESS__) || ISOMER_HAS_FEATURE(address_sanitizer)
ISOMER_SANITIZER_DEFAULT(__lsan_default_suppressions, "leak:libpmix\n")
ISOMER_SANITIZER_DEFAULT(__lsan_default_options, "print_suppressions=0:intercept_tls_get_addr=0")
#endif

/* These copy data for another PE, as a NIC would. What orders them against the program
 * passes through other processes, which the sanitizer cannot see. */
#if defined(__SANITIZE_THREAD__) || ISOMER_HAS_FEATURE(thread_sanitizer)
ISOMER_SANITIZER_DEFAULT(__tsan_default_suppressions, "race:^spml_copy_for_peer$\n"
                                                      "race:^ucp_put_handler$\n"
                                                      "race:^ucp_get_req_handler$\n")
#endif

#ifdef __cplusplus
}
#endif

#endif
#endif
