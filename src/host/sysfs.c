#include "sysfs.h"

#include <stdlib.h>
#include <string.h>

#include "fawheel/base/files.h"
#include "fawheel/base/units.h"

/* "" if the file cannot be read. */
static char *read_text(const char *folder, const char *name)
{
    FW_AUTO_FREE char *path = fw_format("%s/%s", folder, name);
    FW_AUTO_ERROR fw_error ignored = {0};
    FW_AUTO_TEXT fw_text content = {0};
    return fw_file_read(path, FW_MIB, &content, &ignored) ? fw_text_take(&content) : fw_copy("");
}

void fw_sysfs_amd_targets(const char *root, fw_strings *targets)
{
    static const char property[] = "gfx_target_version ";
    FW_AUTO_FREE char *folder = fw_format("%s/sys/class/kfd/kfd/topology/nodes", root);
    FW_AUTO_ERROR fw_error ignored = {0};
    FW_AUTO_STRINGS fw_strings nodes = {0};
    if (!fw_folder_list(folder, &nodes, &ignored))
        return;
    FW_EACH (node, nodes) {
        FW_AUTO_FREE char *name = fw_format("%s/properties", *node);
        FW_AUTO_FREE char *properties = read_text(folder, name);
        const char *line = strstr(properties, property);
        /* 90010 is gfx90a. A CPU has 0. */
        unsigned long number = line ? strtoul(line + strlen(property), NULL, 10) : 0;
        FW_AUTO_FREE char *target =
            fw_format("gfx%lu%lx%lx", number / 10000, number / 100 % 100, number % 100);
        if (number && !fw_strings_contain(targets, target))
            fw_strings_add(targets, target);
    }
}

/* Tries the names of both cgroup versions. "max", -1 and a missing file all limit nothing. */
static void apply_limits(const char *folder, fw_resources *resources)
{
    static const char *const memory_files[] = {"memory.max", "memory.limit_in_bytes"};
    for (size_t i = 0; i < FW_COUNT(memory_files); i++) {
        FW_AUTO_FREE char *text = read_text(folder, memory_files[i]);
        int64_t limit = strtoll(text, NULL, 10);
        if (limit > 0 && limit < resources->memory)
            resources->memory = limit;
    }
    FW_AUTO_FREE char *both = read_text(folder, "cpu.max");
    FW_AUTO_FREE char *old_quota = read_text(folder, "cpu.cfs_quota_us");
    FW_AUTO_FREE char *old_period = read_text(folder, "cpu.cfs_period_us");
    char *rest;
    int64_t quota = strtoll(*both ? both : old_quota, &rest, 10);
    int64_t period = strtoll(*both ? rest : old_period, NULL, 10);
    if (quota > 0 && period > 0 && quota / period < resources->cpus)
        resources->cpus = quota < period ? 1 : (int)(quota / period);
}

fw_resources fw_sysfs_limit(const char *root, fw_resources machine)
{
    FW_AUTO_FREE char *table = read_text(root, "proc/self/cgroup");
    FW_AUTO_STRINGS fw_strings lines = {0};
    fw_strings_split(&lines, table, "\n");
    FW_EACH (line, lines) {
        /* Each is "number:controllers:/path"; version 2 has no controllers there. */
        char *controllers = strchr(*line, ':');
        char *path = controllers ? strchr(++controllers, ':') : NULL;
        if (!path)
            continue;
        *path++ = '\0';
        for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
            *end = '\0';
            FW_AUTO_FREE char *folder = fw_format("%s/sys/fs/cgroup/%s%s", root, controllers, path);
            apply_limits(folder, &machine);
        }
    }
    return machine;
}
