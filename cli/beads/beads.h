/* `meltwin beads`, and what its subcommands share. */
#pragma once

#include "cli/command.h"
#include "models/beads/bead_model.h"

command beads_design, beads_fit, beads_predict, beads_solve_command;

/* For an option that may be repeated. */
struct words {
    int count;
    const char *at[2 * MOST_BEAD_SETTINGS];
};

option_reader option_word;

/* Splits a list with commas into names. */
bool split_names(const char *list, char names[][PLAIN_NAME_SIZE], int most, int *count,
                 struct error *err);

/* A cell of a CSV header, which a spreadsheet will not take for a formula. */
void put_heading(FILE *file, const char *name, const char *suffix, bool is_first);
void put_numbers(FILE *file, const double *values, int count, bool is_first);
