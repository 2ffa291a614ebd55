#include <ctype.h>
#include <string.h>

#include "proto/wire/messages.h"

bool machine_name_check(const char *name, size_t length, struct error *err)
{
    bool ok = length > 0 && length < MACHINE_NAME_SIZE;
    for (size_t i = 0; ok && i < length; i++)
        ok = isalnum((unsigned char)name[i]) || name[i] == '_' || name[i] == '.' || name[i] == '-';
    return ok ||
           refuse(err, "\"%.*s\" is not a machine's name; expected 1 to %d of A-Z a-z 0-9 _ . -",
                  (int)lesser((double)length, TOPIC_SIZE), name, MACHINE_NAME_SIZE - 1);
}

size_t topic_write(char text[TOPIC_SIZE], enum topic topic, const char *machine)
{
    return (size_t)(stpcpy(stpcpy(stpcpy(stpcpy(text, topic_names[topic]), "/"), machine), "/") -
                    text);
}

bool topic_read(const char *text, size_t length, enum topic *topic, char machine[MACHINE_NAME_SIZE],
                struct error *err)
{
    for (*topic = 0; *topic < TOPIC_COUNT; ++*topic) {
        size_t kind = strlen(topic_names[*topic]);
        if (length < kind + 2 || memcmp(text, topic_names[*topic], kind) != 0 ||
            text[kind] != '/' || text[length - 1] != '/')
            continue;
        size_t name = length - kind - 2;
        if (!machine_name_check(text + kind + 1, name, err))
            return false;
        memcpy(machine, text + kind + 1, name);
        machine[name] = '\0';
        return true;
    }
    return refuse(err,
                  "the topic is \"%.*s\"; expected telemetry/<machine>/ with its closing slash",
                  (int)lesser((double)length, TOPIC_SIZE), text);
}
