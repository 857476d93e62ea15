/* Writes any text so that a reader of CSV or JSON sees text, and nothing else. */
#include "oshbench.h"

#include <string.h>

void write_csv_text(FILE *file, const char *text)
{
    putc('"', file);
    if (*text && strchr("=+-@\t\r", *text))
        putc('\'', file); /* or a spreadsheet would run it as a formula */
    for (; *text; text++) {
        if (*text == '"')
            putc('"', file);
        putc(*text, file);
    }
    putc('"', file);
}

/* The length of the UTF-8 character that starts here, or 0 if it is malformed. */
static size_t utf8_length(const unsigned char *text)
{
    static const unsigned long smallest[] = {0, 0, 0x80, 0x800, 0x10000};

    if (*text < 0x80)
        return 1;
    if (*text < 0xc0 || *text >= 0xf8)
        return 0;

    size_t length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
    unsigned long code = *text & (0x7fu >> length);

    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }

    bool surrogate = code >= 0xd800 && code <= 0xdfff;

    return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

void write_json_text(FILE *file, const char *text)
{
    putc('"', file);
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        size_t length = utf8_length(next);

        if (length == 0)
            fputs("\\ufffd", file);
        else if (*next < ' ')
            fprintf(file, "\\u%04x", *next);
        else if (*next == '"' || *next == '\\')
            fprintf(file, "\\%c", *next);
        else
            fwrite(next, 1, length, file);
        next += length ? length : 1;
    }
    putc('"', file);
}
