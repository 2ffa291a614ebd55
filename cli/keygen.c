#include "cli/command.h"
#include "proto/wire/keys.h"

bool command_keygen(int argc, char **argv, struct error *err)
{
    struct operands operands = options_parse(
        &(struct usage){"NAME",
                        "Make a CURVE key pair: NAME.key, which stays secret, and NAME.pub. The "
                        "public key is also printed.\v"
                        "Example:\n  meltwin keygen cell-3",
                        1, 1, (struct option_spec[]){{0}}},
        argc, argv);
    struct key_pair pair;
    return key_pair_create(operands.at[0], &pair, err) && puts(pair.public_key) >= 0;
}
