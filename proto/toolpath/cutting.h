/* Whether a move can be cut into pieces, and the words that say where each piece goes. */
#pragma once

#include "proto/toolpath/interpreter.h"
#include "proto/toolpath/style.h"

/* A move in the numbers that its line counts in: the program's unit, from its zero or, in G91, from
 * the move's start. */
struct written_move {
    const struct step *step;
    struct modes modes;
    struct vec3 zero_mm;
    bool has_axis[3]; /* that its pieces must name */
};

/* Of a step that the interpreter has just taken. */
struct written_move written_move_of(const struct interpreter *interpreter, const struct step *step,
                                    const struct block *block);

/* By one way of reading the program. */
bool may_cut(const struct written_move *move, const struct block *block);

/* Whether the same pieces would serve for both. */
bool moves_agree(const struct written_move *a, const struct written_move *b);

/* The share of the move that a piece should have, at least and at most. */
struct range piece_shares(const struct written_move *move);

/* Start it as {move, style}. */
struct cutter {
    const struct written_move *move;
    const struct style *style;
    bool has_begun;
    struct vec3 reached; /* as the latest piece was rounded, so that roundings do not add up */
};

/* The axis and centre words of the piece that ends at a share of the move. */
void cutter_put_piece(struct cutter *cutter, double share, FILE *file);
