/* oshcc --check puts this before each file that gcc compiles. gcc expands these built-ins, which
 * C++'s library uses, only after it has instrumented the code, so they must become calls. */
#if !defined(ISOMER_CHECKED_H) && !defined(__ASSEMBLER__)
#define ISOMER_CHECKED_H
#pragma GCC system_header

extern void *isomer_memcpy(void *, const void *, __SIZE_TYPE__) __asm__("memcpy");
extern void *isomer_memmove(void *, const void *, __SIZE_TYPE__) __asm__("memmove");
extern void *isomer_memset(void *, int, __SIZE_TYPE__) __asm__("memset");

#define __builtin_memcpy(...) isomer_memcpy(__VA_ARGS__)
#define __builtin_memmove(...) isomer_memmove(__VA_ARGS__)
#define __builtin_memset(...) isomer_memset(__VA_ARGS__)

#endif
