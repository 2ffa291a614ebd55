/* Numbers and words as people type them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Cuts white space from both ends, in place. */
char *text_trim(char *text);

/* Puts ? for each byte that is not UTF-8, or could forge a log line or drive a terminal. */
void text_make_printable(char *text);

/* The whole text as one finite decimal number. */
bool text_to_number(const char *text, double *value);

/* The position of a word in a list, in any letter case, or -1. */
int text_find(const char *word, const char *const *list, int count);

/* "a, b, c", for a message that says what was expected. Returns the buffer. */
const char *text_join(char *buffer, size_t size, const char *const *list, int count);

enum { NUMBER_TEXT_SIZE = 32 };

/* Writes at most `decimals` places and no trailing zeros. Returns the end of the text. */
char *text_from_number(char buffer[NUMBER_TEXT_SIZE], double value, int decimals);

/* The value that text_from_number() followed by text_to_number() would give. */
double round_to_decimals(double value, int decimals);
