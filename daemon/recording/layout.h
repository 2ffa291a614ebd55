/* The columns in which entries are stored. They are found by name, so a recording keeps its meaning
 * when quantities are added or moved.
 *
 * As text, a layout has a line for each column: its name, its decimals, and then, if its values
 * stand for words, the words for 0, 1, 2 and so on. A switch is 0 or 1. `seq_high` and `seq_low`
 * are the two halves of `seq`. A sample with no prediction has no `quality`. */
#pragma once

#include "daemon/recording/block.h"
#include "daemon/recording/entry.h"

struct layout;

/* The one that this release writes. It is never to be destroyed. */
const struct layout *layout_of(enum entry_kind kind);

/* NULL if the text is damaged. */
struct layout *layout_parse(enum entry_kind kind, const char *text);
void layout_destroy(struct layout *layout);

const char *layout_text(const struct layout *layout);
int64_t layout_id(const struct layout *layout);

/* An empty one, which the layout must outlive. */
struct sheet layout_sheet(const struct layout *layout);

/* To a sheet of layout_of(kind). */
void layout_add_entry(enum entry_kind kind, const struct entry *entry, struct sheet *sheet);

/* A quantity that the layout lacks is NAN, and one that this release lacks is passed over. */
void layout_read_entry(const struct layout *layout, const double *row, struct entry *entry);
