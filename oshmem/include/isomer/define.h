/* ISOMER_DEFINE begins an inline body for a routine that the library exports. A program can still
 * define that routine itself, or take its address. The parameters are given twice: in parentheses,
 * and then bare, with a comma after each. */
#ifndef ISOMER_DEFINE_H
#define ISOMER_DEFINE_H
#pragma GCC system_header

#if defined(__clang__) && defined(__cplusplus)
/* clang++ lets no program redefine an inline function. This is an overload that wins each call,
 * and that has no address because its condition depends on an argument. */
#define ISOMER_DEFINE(Result, name, parameters, ...)            \
    extern "C++" inline Result name(__VA_ARGS__ int isomer = 1) \
        __attribute__((__always_inline__, __enable_if__(isomer, "")))
#else
#define ISOMER_DEFINE(Result, name, parameters, ...) \
    extern __inline__ __attribute__((__gnu_inline__, __always_inline__)) Result name parameters
#endif

#endif
