/* CURVE keys, as 40 characters of Z85. */
#pragma once

#include "base/error.h"

enum { KEY_SIZE = 41 };

struct key_pair {
    char public_key[KEY_SIZE], secret_key[KEY_SIZE];
};

bool key_check(const char *text, struct error *err);

/* From a file that holds a secret key. */
bool key_pair_read(const char *path, struct key_pair *pair, struct error *err);

/* The key itself, or the path of a file that holds it. */
bool public_key_read(const char *key_or_path, char key[KEY_SIZE], struct error *err);

/* Makes NAME.key, which only its owner can read, and NAME.pub. It never overwrites. */
bool key_pair_create(const char *name, struct key_pair *pair, struct error *err);
