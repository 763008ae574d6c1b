#include "platform.h"

#include <string.h>

typedef struct {
    const char *machine;
    const char *docker; /* Wheels for Windows use this name too. */
} cpu_names;

static cpu_names find_cpu(const char *name)
{
    static const cpu_names cpus[] = {{"x86_64", "amd64"}, {"aarch64", "arm64"}};
    for (size_t i = 0; i < FW_COUNT(cpus); i++)
        if (fw_equal(name, cpus[i].machine) || fw_equal(name, cpus[i].docker))
            return cpus[i];
    return (cpu_names){name, name};
}

const char *fw_platform_machine(const char *architecture)
{
    return find_cpu(architecture).machine;
}

char *fw_platform_for_wheel(const char *os, const char *architecture)
{
    cpu_names cpu = find_cpu(architecture);
    return fw_equal(os, "windows") ? fw_format("win_%s", cpu.docker)
                                   : fw_format("%s_%s", os, cpu.machine);
}

char *fw_platform_for_docker(const char *platform)
{
    const char *separator = platform ? strchr(platform, '_') : NULL;
    if (!separator)
        return fw_copy(platform);
    FW_AUTO_FREE char *os = fw_copy_n(platform, (size_t)(separator - platform));
    return fw_format("%s/%s", fw_equal(os, "win") ? "windows" : os, find_cpu(separator + 1).docker);
}
