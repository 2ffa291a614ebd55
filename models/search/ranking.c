#include "models/search/ranking.h"

#include <string.h>

#include "base/memory.h"
#include "base/vec3.h"

enum { NOBODY = -1 };

struct entry {
    double key;
    int member;
};

struct ranking {
    int objective_count;
    struct entry *order, *front, *spare;
    int *front_tails, *previous; /* each front is a list, from its newest member back */
    struct member *ranked;
};

struct ranking *ranking_create(int member_count, int objective_count)
{
    size_t count = (size_t)member_count;
    struct ranking *ranking = allocate(1, sizeof *ranking);
    *ranking = (struct ranking){
        .objective_count = objective_count,
        .order = allocate(count, sizeof(struct entry)),
        .front = allocate(count, sizeof(struct entry)),
        .spare = allocate(count, sizeof(struct entry)),
        .front_tails = allocate(count, sizeof(int)),
        .previous = allocate(count, sizeof(int)),
        .ranked = allocate(count, sizeof(struct member)),
    };
    return ranking;
}

void ranking_destroy(struct ranking *ranking)
{
    void *arrays[] = {ranking->order,    ranking->front,  ranking->spare, ranking->front_tails,
                      ranking->previous, ranking->ranked, ranking};
    for (int i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
}

/* A stable merge sort with no branch on the keys. With qsort, sorting was most of a search. */
static void sort_by_key(struct entry *entries, int count, struct entry *spare)
{
    struct entry *from = entries;
    struct entry *to = spare;
    for (int width = 1; width < count; width *= 2) {
        for (int start = 0; start < count; start += 2 * width) {
            int middle = start + width < count ? start + width : count;
            int end = middle + width < count ? middle + width : count;
            int left = start;
            int right = middle;
            struct entry *out = to + start;
            while (left < middle && right < end) {
                int takes_right = from[right].key < from[left].key;
                *out++ = from[left + ((right - left) & -takes_right)];
                right += takes_right;
                left += 1 - takes_right;
            }
            while (left < middle)
                *out++ = from[left++];
            while (right < end)
                *out++ = from[right++];
        }
        struct entry *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != entries)
        memcpy(entries, from, (size_t)count * sizeof *entries);
}

static bool precedes(const struct member *a, const struct member *b, int objective_count)
{
    if (a->violation != b->violation)
        return a->violation < b->violation;
    for (int i = 0; i < objective_count; i++)
        if (a->objectives[i] != b->objectives[i])
            return a->objectives[i] < b->objectives[i];
    return false;
}

/* So that no member comes after one that it dominates. */
static void sort_members(struct ranking *ranking, const struct member *members, int count)
{
    struct entry *order = ranking->order;
    int feasible = 0;
    int infeasible = count;
    for (int i = 0; i < count; i++)
        if (members[i].violation > 0)
            order[--infeasible] = (struct entry){members[i].violation, i};
        else
            order[feasible++] = (struct entry){members[i].objectives[0], i};
    sort_by_key(order, feasible, ranking->spare);
    sort_by_key(order + feasible, count - feasible, ranking->spare);
    for (int i = 1; i < count; i++)
        for (int j = i; j > 0 && order[j].key == order[j - 1].key &&
                        precedes(&members[order[j].member], &members[order[j - 1].member],
                                 ranking->objective_count);
             j--) {
            struct entry earlier = order[j];
            order[j] = order[j - 1];
            order[j - 1] = earlier;
        }
}

/* For a that comes before b. Of two equals the first wins, which keeps copies out of a front. */
static bool dominates(const struct member *a, const struct member *b, int objective_count)
{
    if (b->violation > 0)
        return true;
    for (int i = 1; i < objective_count; i++)
        if (a->objectives[i] > b->objectives[i])
            return false;
    return true;
}

static bool front_dominates(const struct ranking *ranking, const struct member *members, int front,
                            int member)
{
    for (int other = ranking->front_tails[front]; other != NOBODY;
         other = ranking->previous[other]) {
        if (dominates(&members[other], &members[member], ranking->objective_count))
            return true;
        if (ranking->objective_count <= 2)
            break; /* its newest member is its best in the second objective */
    }
    return false;
}

/* Zhang's efficient non-dominated sort: each member joins the first front that spares it. */
static int build_fronts(struct ranking *ranking, const struct member *members, int count)
{
    int fronts = 0;
    for (int i = 0; i < count; i++) {
        int member = ranking->order[i].member;
        int low = 0;
        for (int high = fronts; low < high;) {
            int middle = (low + high) / 2;
            if (front_dominates(ranking, members, middle, member))
                low = middle + 1;
            else
                high = middle;
        }
        ranking->previous[member] = low < fronts ? ranking->front_tails[low] : NOBODY;
        ranking->front_tails[low] = member;
        fronts += low == fronts;
    }
    return fronts;
}

static void measure_crowding(struct ranking *ranking, struct member *members, int size)
{
    struct entry *front = ranking->front;
    for (int objective = 0; objective < ranking->objective_count; objective++) {
        for (int i = 0; i < size; i++)
            front[i].key = members[front[i].member].objectives[objective];
        /* The front is in order of the first objective, and so of the second if that is the last.
         */
        if (objective > 0 && ranking->objective_count > 2)
            sort_by_key(front, size, ranking->spare);
        members[front[0].member].crowding = members[front[size - 1].member].crowding = INFINITY;
        double span = front[size - 1].key - front[0].key;
        for (int i = 1; i < size - 1 && span != 0 && isfinite(span); i++)
            members[front[i].member].crowding += (front[i + 1].key - front[i - 1].key) / span;
    }
}

void ranking_select(struct ranking *ranking, struct member *members, int count, int survivors)
{
    sort_members(ranking, members, count);
    int fronts = build_fronts(ranking, members, count);
    struct entry *front = ranking->front;
    for (int rank = 0, placed = 0; rank < fronts; rank++) {
        int size = 0;
        for (int m = ranking->front_tails[rank]; m != NOBODY; m = ranking->previous[m]) {
            front[size++].member = m;
            members[m].rank = rank;
            members[m].crowding = 0;
        }
        if (placed < survivors)
            measure_crowding(ranking, members, size);
        if (placed < survivors && placed + size > survivors) {
            for (int i = 0; i < size; i++)
                front[i].key = -members[front[i].member].crowding;
            sort_by_key(front, size, ranking->spare);
        }
        for (int i = 0; i < size; i++)
            ranking->ranked[placed++] = members[front[i].member];
    }
    memcpy(members, ranking->ranked, (size_t)count * sizeof *members);
}
