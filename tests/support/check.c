#include "tests/support/check.h"

#include <sys/mman.h>
#include <unistd.h>

#include "sim/simulation.h"

struct error err;

void check_between(double value, double low, double high, const char *what, const char *file,
                   int line)
{
    if (value >= low && value <= high)
        return;
    print_error("%s is %.9g; expected %.9g to %.9g\n", what, value, low, high);
    _fail(file, line);
}

void check_near(double value, double expected, double tolerance, const char *what, const char *file,
                int line)
{
    check_between(value, expected - tolerance, expected + tolerance, what, file, line);
}

void check_outcome(bool ok, const struct error *error, const char *words, const char *file,
                   int line)
{
    if (words ? !ok && error->bad_input && strstr(error->text, words) : ok)
        return;
    print_error("expected %s, and got: %s\n", words ? words : "success",
                ok ? "success" : error->text);
    _fail(file, line);
}

const char *file_with(const char *text)
{
    static int descriptor = -1;
    static char path[32];
    if (descriptor >= 0)
        close(descriptor);
    descriptor = memfd_create("test", 0);
    assert_int_equal(write(descriptor, text, strlen(text)), strlen(text));
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return path;
}

struct job job_from(const char *text)
{
    struct job job;
    assert_ok(job_parse(text, "job", &job, &err));
    return job;
}

struct path path_from(const char *gcode)
{
    struct input_file input = {0};
    struct job job = job_default();
    assert_ok(input_open(&input, file_with(gcode), &job, &err));
    struct path path = path_copy(&input.path);
    input_close(&input);
    return path;
}

static void append(struct rows *rows, size_t *capacity, const struct row *row)
{
    rows->at = make_room(rows->at, capacity, rows->count + 1, sizeof *row);
    rows->at[rows->count++] = *row;
}

bool read_rows(const char *path, const struct job *job, struct rows *rows)
{
    struct input_file input = {0};
    struct row row;
    size_t capacity = 0;
    *rows = (struct rows){0};
    enum read_result result = input_open(&input, path, job, &err) ? READ_ONE : READ_FAILED;
    while (result == READ_ONE && (result = input_next(&input, &row, &err)) == READ_ONE)
        append(rows, &capacity, &row);
    input_close(&input);
    if (result != READ_END) {
        free(rows->at);
        *rows = (struct rows){0};
    }
    return result == READ_END;
}

struct rows simulated(const struct job *job, const struct path *path)
{
    struct rows rows = {0};
    size_t capacity = 0;
    assert_ok(simulation_check(job, path, &err));
    struct simulation simulation = simulation_of(job, path, NULL);
    for (struct row row; simulation_next(&simulation, &row);)
        append(&rows, &capacity, &row);
    simulation_release(&simulation);
    return rows;
}

struct difference difference_of(struct rows truth, struct rows other, int lit_ticks)
{
    struct difference difference = {0};
    int lit = 0;
    int count = 0;
    for (size_t row = 0; row < truth.count && row < other.count; row++) {
        lit = truth.at[row].sample.input[POWER_W] > 0 ? lit + 1 : 0;
        count += lit > lit_ticks;
        for (int i = 0; lit > lit_ticks && i < POOL_OUTPUTS; i++) {
            difference.error[i] +=
                (fabs(other.at[row].output[i] - truth.at[row].output[i]) - difference.error[i]) /
                count;
            difference.truth[i] += (truth.at[row].output[i] - difference.truth[i]) / count;
        }
    }
    assert_true(count > 0);
    return difference;
}
