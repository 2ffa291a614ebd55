#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

void error_set(struct error *err, bool bad_input, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->text, sizeof err->text, format, arguments);
    va_end(arguments);
    err->bad_input = bad_input;

    text_make_printable(err->text); /* errors quote their input */
}

void error_prefix(struct error *err, const char *format, ...)
{
    struct error cause = *err;
    char place[sizeof err->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    error_set(err, cause.bad_input, "%s: %s", place, cause.text);
}
