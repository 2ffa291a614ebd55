/* Why a call failed, in words for the person who has to fix it. */
#pragma once

#include <stdbool.h>

struct error {
    bool bad_input; /* the user's to fix, as opposed to the system's fault */
    char text[640];
};

/* Both are false, so that a failing function can end with `return refuse(err, ...)`. */
#define refuse(err, ...) (error_set(err, true, __VA_ARGS__), false)
#define fail(err, ...) (error_set(err, false, __VA_ARGS__), false)

/* Puts "place: " before the text of an error that is already set. Also false. */
#define failed_at(err, ...) (error_prefix(err, __VA_ARGS__), false)

__attribute__((format(printf, 3, 4))) void error_set(struct error *err, bool bad_input,
                                                     const char *format, ...);
__attribute__((format(printf, 2, 3))) void error_prefix(struct error *err, const char *format, ...);
