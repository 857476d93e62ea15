#include "base/message.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/settings.h"

BASE_THREAD_LOCAL const char *base_routine;
struct base_reporter base_reporter = {.pe = -1};

/* One write, so that the lines of different PEs never mix. */
static BASE_PRINTF(1, 0) void say(const char *format, va_list arguments)
{
    char text[2048], pe[32] = "", line[sizeof text + 256];
    vsnprintf(text, sizeof text, format, arguments);
    for (char *c = text; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = ' ';
    if (base_reporter.pe >= 0)
        snprintf(pe, sizeof pe, "PE %d: ", base_reporter.pe);
    int length = snprintf(line, sizeof line, "%s%.128s%s%s\n", pe, base_routine ? base_routine : "",
                          base_routine ? ": " : "", text);
    (void)!write(STDERR_FILENO, line, (size_t)length);
}

void base_fatal(const char *format, ...)
{
    /* Another thread may hold the stream for ever. */
    if (ftrylockfile(stdout) == 0) {
        fflush(stdout);
        funlockfile(stdout);
    }
    if (base_reporter.take_turn)
        base_reporter.take_turn();
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    if (base_reporter.abort)
        base_reporter.abort(1);
    _exit(1);
}

void base_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void base_debug(const char *format, ...)
{
    if (!base_setting_on(BASE_SETTING_DEBUG))
        return;
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

/* On the heap, because all of a library's thread-local storage must fit dlopen's small reserve. */
struct reasons {
    unsigned made;
    char text[8][BASE_REASON_BYTES];
};
static pthread_key_t reasons_key;

static void make_reasons_key(void)
{
    pthread_key_create(&reasons_key, free);
}

const char *base_reason(const char *format, ...)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_reasons_key);
    struct reasons *reasons = pthread_getspecific(reasons_key);
    if (!reasons) {
        reasons = calloc(1, sizeof *reasons);
        if (!reasons)
            return "out of memory; check ulimit -v";
        pthread_setspecific(reasons_key, reasons);
    }

    char text[BASE_REASON_BYTES]; /* an argument may be the slot that is next */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return memcpy(reasons->text[reasons->made++ % BASE_COUNT(reasons->text)], text, sizeof text);
}

const char *base_size_text(size_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024; unit++)
        value /= 1024;
    return base_reason("%.4g %s", value, units[unit]);
}
