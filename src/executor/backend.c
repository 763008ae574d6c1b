#include "backend.h"

#include <stdlib.h>

#include "fawheel/base/units.h"

#define MOST_CPUS 65536

bool fw_setting_text(char **text, const char *value)
{
    free(*text);
    *text = fw_copy(value);
    return true;
}

bool fw_setting_count(const char *value, int most, int *count)
{
    int64_t number = 0;
    bool valid = fw_parse_integer(value, 1, most, &number);
    *count = (int)number;
    return valid;
}

bool fw_setting_size(const char *value, int64_t *bytes)
{
    return fw_parse_size(value, bytes) && *bytes >= 64 * FW_MIB;
}

bool fw_setting_cpus(fw_executor *executor, const char *value)
{
    return fw_setting_count(value, MOST_CPUS, &executor->cap.cpus);
}

bool fw_setting_memory(fw_executor *executor, const char *value)
{
    return fw_setting_size(value, &executor->cap.memory);
}
