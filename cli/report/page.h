/* The report itself: one HTML page that needs nothing else, and runs no script. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "cli/report/layers.h"

struct page {
    const char *title;
    json_t *facts;  /* texts by name */
    json_t *alerts; /* as they were recorded */
    const struct layers *layers;
};

void page_write(FILE *file, const struct page *page);
