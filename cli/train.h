/* Training, for the commands that do it. */
#pragma once

#include "cli/command.h"
#include "models/training/fit.h"

/* Their target is a struct choices. */
option_reader option_words, option_counts, option_numbers;

// clang-format off
#define FIT_OPTIONS(request) \
    {"network", 0, "LIST", "gru (the default), lstm or bilstm", option_words, &(request).kinds, \
     .words = network_kind_names}, \
    {"units", 0, "LIST", "Units in each layer (64)", option_counts, &(request).units, \
     ALLOWING(1, MOST_UNITS)}, \
    {"layers", 0, "LIST", "Layers (2)", option_counts, &(request).layers, \
     ALLOWING(1, MOST_LAYERS)}, \
    {"learning-rate", 0, "LIST", "At its highest (0.002)", option_numbers, \
     &(request).learning_rates, ALLOWING(1e-7, 1)}, \
    {"dropout", 0, "LIST", "Between layers (0)", option_numbers, &(request).dropouts, \
     ALLOWING(0, 0.9)}, \
    {"window", 0, "TICKS", "What a Bi-LSTM sees (10)", option_count, &(request).window, \
     ALLOWING(1, LONGEST_WINDOW)}, \
    {"epochs", 0, "COUNT", "At most (20); 0 keeps the linear fit alone", option_count, \
     &(request).training.epochs, ALLOWING(0, 1e6)}
// clang-format on

/* Trains on runs and saves the model, which the caller destroys. The job may be NULL. NULL on
 * failure. */
struct model *train_and_save(struct fit_request request, const struct job *job,
                             struct operands runs, int threads, const char *model_path,
                             struct error *err);
