#ifndef BASE_RANGES_H
#define BASE_RANGES_H

/* Ascending numbers as "0, 2-7". The caller frees the text. */
char *base_ranges_text(const int *numbers, int count);

#endif
