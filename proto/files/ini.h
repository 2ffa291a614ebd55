/* The entries of an INI file, each with its line. */
#pragma once

#include "base/error.h"

/* A heading such as [machine m1] has a section and a label, and is an entry with no key. */
struct ini_entry {
    char *section, *label, *key, *value;
    int line;
};

struct ini {
    const char *source; /* names the text in messages */
    struct ini_entry *entries;
    int count;
};

/* Release it whether or not this succeeds. */
bool ini_read(const char *text, const char *source, struct ini *ini, struct error *err);
void ini_release(struct ini *ini);

/* The entries from a heading up to the next, as a view that is not released. */
struct ini ini_section_at(const struct ini *ini, int first);

/* Adds the line of the first entry to an error. Always false. */
bool ini_fault(const struct ini *section, struct error *err);
