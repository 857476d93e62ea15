/* PMIx 4.2 loses a few hundred bytes on a thread of its own, which would fail every program that is
 * built with AddressSanitizer. Only the executable can tell the sanitizer so, hence these weak
 * definitions. A file that has its own defines ISOMER_NO_LEAK_DEFAULTS first. */
#ifndef ISOMER_LEAKS_H
#define ISOMER_LEAKS_H

#ifdef __SANITIZE_ADDRESS__
#define ISOMER_LEAKS_CHECKED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define ISOMER_LEAKS_CHECKED
#endif
#endif

#if defined(ISOMER_LEAKS_CHECKED) && !defined(ISOMER_NO_LEAK_DEFAULTS)
#ifdef __cplusplus
extern "C" {
#endif

#define ISOMER_LEAK_DEFAULT(name, text)                                        \
    __attribute__((weak, used, visibility("default"))) const char *name(void); \
    const char *name(void)                                                     \
    {                                                                          \
        return text;                                                           \
    }
ISOMER_LEAK_DEFAULT(__lsan_default_suppressions, "leak:libpmix\n")
ISOMER_LEAK_DEFAULT(__lsan_default_options, "print_suppressions=0")

#ifdef __cplusplus
}
#endif
#endif

#endif
