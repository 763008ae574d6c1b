#include "fawheel/plan/pins.h"

#include <string.h>

const char *fw_pins_name(const fw_job *job)
{
    const char *name = job->base_image ? job->base_image : job->image;
    return name && !strchr(name, '@') ? name : NULL;
}

const char *fw_pins_digest(const json_t *pins, const fw_job *job)
{
    const char *name = fw_pins_name(job);
    return name ? fw_json_string(pins, name) : NULL;
}
