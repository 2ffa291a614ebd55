/* What a build runs with. */
#pragma once

#include "models/surrogate/model.h"
#include "proto/path.h"

/* The model must outlive the machine and its searches. */
struct setup {
    const struct model *model;
    struct job job;
    struct path path;
};
