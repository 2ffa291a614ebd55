/* Builds a file into the program: `name` is its bytes with a zero after them, and `name_end` is
 * that zero. The path is from the root of the project. */
#pragma once

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared, not evaluated
#define EMBED(name, path)                                                   \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n" #name \
            "_end: .byte 0\n.popsection");                                  \
    extern const char name[] __attribute__((visibility("hidden")));         \
    extern const char name##_end[] __attribute__((visibility("hidden")))
// NOLINTEND(bugprone-macro-parentheses)
