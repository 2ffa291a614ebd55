#include "proto/toolpath/tools.h"

struct tools tools_at_start(void)
{
    return (struct tools){UNNAMED_TOOL, UNNAMED_TOOL, NAN};
}

void tools_note(struct tools *tools, const struct block *block)
{
    const struct word *tool = block_find(block, ROLE_BEFORE_MOVE, "T");
    if (tool)
        tools->selected = tool->value;
    if (block_has_code(block, 'M', 3) || block_has_code(block, 'M', 4))
        tools->is_turning = true;
    else if (block_has_code(block, 'M', 5) || block_has_code(block, 'M', 6))
        tools->is_turning = false;
}

void tools_change(struct tools *tools)
{
    tools->loaded = tools->selected;
}

bool tools_check(struct tools *tools, const struct laser *laser, const struct laser_codes *codes,
                 struct error *err)
{
    bool is_driven = laser->is_on || (tools->is_turning && power_is_spindle_speed(codes));
    if (!is_driven || !(laser->power_w > 0))
        return true;
    if (isnan(tools->driven))
        tools->driven = tools->loaded;
    return tools->driven == tools->loaded ||
           refuse(err,
                  "the laser's words drive T%g here and another tool earlier, so one may be a "
                  "milling spindle; put the laser's part in a file of its own or, if the laser has "
                  "other codes, give on, off and power_word under [toolpath] in the job file",
                  tools->loaded);
}
