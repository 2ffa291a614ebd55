#include "models/beads/orthogonal.h"

#include "base/memory.h"

/* Arithmetic on `size` symbols, which are the digits, in `base`, of polynomials. x^degree is
 * `wrap`. */
struct ring {
    int size, base, wrap;
};

/* Finite fields. For up to three settings plain remainders do, of any size. */
static const struct ring fields[] = {{2, 2},    {3, 3},    {4, 2, 3}, {5, 5},   {7, 7},
                                     {8, 2, 3}, {9, 3, 2}, {11, 11},  {13, 13}, {16, 2, 3}};

static int add(struct ring ring, int a, int b)
{
    int sum = 0;
    for (int place = 1; place < ring.size; place *= ring.base)
        sum += (a / place + b / place) % ring.base * place;
    return sum;
}

static int multiply(struct ring ring, int a, int b)
{
    int product = 0;
    for (; b > 0; b /= ring.base) {
        for (int i = 0; i < b % ring.base; i++)
            product = add(ring, product, a);
        int overflow = a * ring.base / ring.size;
        a = a * ring.base % ring.size;
        for (int i = 0; i < overflow; i++)
            a = add(ring, a, ring.wrap);
    }
    return product;
}

/* Trials and columns are both vectors, written as numbers; a level is their dot product. */
static int dot(struct ring ring, int trial, int column)
{
    int sum = 0;
    for (; column > 0; column /= ring.size, trial /= ring.size)
        sum = add(ring, sum, multiply(ring, trial % ring.size, column % ring.size));
    return sum;
}

/* The next vector whose leading digit is 1, so that no column is a multiple of another. */
static int next_column(struct ring ring, int column)
{
    int leading = ++column;
    int place = 1;
    for (; leading >= ring.size; leading /= ring.size)
        place *= ring.size;
    return leading == 1 ? column : place * ring.size;
}

static int *full_factorial(const int *levels, int setting_count, int trial_count)
{
    int *plan = allocate((size_t)trial_count * (size_t)setting_count, sizeof *plan);
    for (int trial = 0; trial < trial_count; trial++)
        for (int i = setting_count - 1, rest = trial; i >= 0; rest /= levels[i--])
            plan[trial * setting_count + i] = rest % levels[i];
    return plan;
}

int *orthogonal_plan(const int *levels, int setting_count, int *trial_count)
{
    int most = 2;
    double every = 1;
    for (int i = 0; i < setting_count; i++) {
        most = levels[i] > most ? levels[i] : most;
        every *= levels[i];
    }
    struct ring ring = {most, most};
    for (int i = COUNT_OF(fields) - 1; setting_count > 3 && i >= 0 && fields[i].size >= most; i--)
        ring = fields[i];
    *trial_count = ring.size * ring.size;
    while ((*trial_count - 1) / (ring.size - 1) < setting_count)
        *trial_count *= ring.size;
    if (every <= *trial_count) {
        *trial_count = (int)every;
        return full_factorial(levels, setting_count, *trial_count);
    }

    int *plan = allocate((size_t)*trial_count * (size_t)setting_count, sizeof *plan);
    for (int i = 0, column = 1; i < setting_count; i++, column = next_column(ring, column))
        for (int trial = 0; trial < *trial_count; trial++)
            plan[trial * setting_count + i] =
                (2 * dot(ring, trial, column) + 1) * levels[i] / (2 * ring.size);
    return plan;
}
