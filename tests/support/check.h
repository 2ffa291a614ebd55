/* What every C test uses. */
#pragma once

/* cmocka.h needs these first. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "proto/toolpath/input.h"

#define TEST(name) static void name(void **state)
#define RUN_TESTS(...)                                    \
    int main(void)                                        \
    {                                                     \
        const struct CMUnitTest tests[] = {__VA_ARGS__};  \
        return cmocka_run_group_tests(tests, NULL, NULL); \
    }
#define T cmocka_unit_test

#define SOURCE(path) PROJECT_FOLDER "/" path

/* cmocka's own float check passes on NAN. */
#define assert_between(value, low, high) check_between(value, low, high, #value, __FILE__, __LINE__)
#define assert_near(value, expected, tolerance) \
    check_near(value, expected, tolerance, #value, __FILE__, __LINE__)
#define assert_ok(call) check_outcome(call, &err, NULL, __FILE__, __LINE__)
#define assert_refused(call, words) check_outcome(call, &err, words, __FILE__, __LINE__)

void check_between(double value, double low, double high, const char *what, const char *file,
                   int line);
void check_near(double value, double expected, double tolerance, const char *what, const char *file,
                int line);
void check_outcome(bool ok, const struct error *err, const char *words, const char *file, int line);

/* For the two macros above. */
extern struct error err;

/* A path to a file with this text, until the next call. */
const char *file_with(const char *text);

struct job job_from(const char *text);

/* The caller releases it. */
struct path path_from(const char *gcode);

struct rows {
    struct row *at;
    size_t count;
};

/* The caller frees the rows. */
bool read_rows(const char *path, const struct job *job, struct rows *rows);
struct rows simulated(const struct job *job, const struct path *path);

/* The mean size of the difference in each of the pool's outputs, and the mean of `truth`, over the
 * rows that have been lit for a time. */
struct difference {
    double error[POOL_OUTPUTS], truth[POOL_OUTPUTS];
};

struct difference difference_of(struct rows truth, struct rows other, int lit_ticks);
