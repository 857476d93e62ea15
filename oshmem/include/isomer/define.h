/* What the headers' inline functions are made with. */
#ifndef ISOMER_DEFINE_H
#define ISOMER_DEFINE_H
#pragma GCC system_header

/* Inlined even at -O0, so that a message can name the line of the program that called. */
#define ISOMER_EXTRA \
    static __inline__ __attribute__((__unused__, __always_inline__, __artificial__))

/* An inline body for a routine that the library exports. A program can still define that routine
 * itself, or take its address.
 *
 *     ISOMER_HEAD int shmem_routine(int parameter ISOMER_LAST) ISOMER_TAIL { ... }
 */
#if defined(__clang__) && defined(__cplusplus)
/* clang++ lets no program redefine an inline function. This is an overload that wins each call,
 * and that has no address because its condition depends on an argument. */
#define ISOMER_HEAD extern "C++" inline
#define ISOMER_VOID int isomer = 1
#define ISOMER_LAST , ISOMER_VOID
#define ISOMER_TAIL __attribute__((__always_inline__, __enable_if__(isomer, "")))
#else
#define ISOMER_HEAD extern __inline__ __attribute__((__gnu_inline__, __always_inline__))
#define ISOMER_VOID void
#define ISOMER_LAST
#define ISOMER_TAIL
#endif

#endif
