#include "twin/machine/checkpoint.h"

#include "base/memory.h"

enum { MAGIC = 0x4b43544d /* MTCK */, VERSION = 2 };

struct header {
    int32_t magic, version;
    uint64_t quantities;
};

static struct header our_header(void)
{
#define AS_NAME(id, name, ...) name " "
    static const char names[] = INPUT_TABLE(AS_NAME) OUTPUT_TABLE(AS_NAME);
    return (struct header){MAGIC, VERSION, bytes_hash(names, sizeof names)};
}

struct archive checkpoint_save(struct machine *machine)
{
    struct archive archive = {0};
    struct header header = our_header();
    archive_bytes(&archive, &header, sizeof header);
    machine_archive_build(machine, &archive);
    return archive;
}

bool checkpoint_restore(struct machine *machine, const char *build, const struct setup *setup,
                        void *bytes, size_t size, struct error *err)
{
    struct archive archive = archive_to_restore(bytes, size);
    struct header header;
    archive_bytes(&archive, &header, sizeof header);
    machine_resume_build(machine, build, setup);
    if (header.magic == MAGIC &&
        (header.version != VERSION || header.quantities != our_header().quantities))
        return refuse(err, "its checkpoint is from another release");
    struct alarms alarms = *machine_alarms(machine);
    archive_require(&archive, header.magic == MAGIC);
    machine_archive_build(machine, &archive);
    if (archive_require(&archive, archive.read == size))
        return true;
    *machine_alarms(machine) = alarms;
    machine_forget_build(machine);
    machine_resume_build(machine, build, setup);
    return refuse(err, "its checkpoint is damaged");
}
