#include "fawheel/host/host.h"

#include <sched.h>
#include <unistd.h>

#include "fawheel/base/process.h"
#include "fawheel/base/units.h"
#include "fawheel/matrix/version.h"
#include "sysfs.h"

enum {
    QUERY_PATIENCE_SECONDS = 20 /* A wedged driver can make nvidia-smi hang for good. */
};

static bool query_nvidia_smi(fw_text *output)
{
    static const char *const words[] = {"nvidia-smi", "--query-gpu=compute_cap",
                                        "--format=csv,noheader", NULL};
    FW_AUTO_ERROR fw_error ignored = {0};
    bool succeeded = false;
    return fw_process_ask(&(fw_question){.words = words, .seconds = QUERY_PATIENCE_SECONDS}, output,
                          &succeeded, &ignored) &&
           succeeded;
}

static void find_nvidia_targets(fw_strings *targets)
{
    FW_AUTO_TEXT fw_text output = {0};
    FW_AUTO_STRINGS fw_strings lines = {0};
    if (query_nvidia_smi(&output))
        fw_strings_split(&lines, fw_text_string(&output), " \r\n");
    FW_EACH (line, lines) {
        fw_version capability = fw_version_parse(*line);
        FW_AUTO_FREE char *target = fw_format("%d%d", capability.parts[0], capability.parts[1]);
        if (capability.count == 2 && !fw_strings_contain(targets, target))
            fw_strings_add(targets, target);
    }
}

void fw_host_gpu_targets(bool amd, fw_strings *targets)
{
    if (amd)
        fw_sysfs_amd_targets("", targets);
    else
        find_nvidia_targets(targets);
}

/* 0 if it is not set. */
static int64_t slurm_number(const char *name)
{
    int64_t number = 0;
    return fw_getenv(name) && fw_parse_integer(fw_getenv(name), 1, INT32_MAX, &number) ? number : 0;
}

/* A cluster without cgroups enforces these too, by ending the job. */
static fw_resources slurm_limit(fw_resources machine)
{
    int64_t cpus = slurm_number("SLURM_CPUS_PER_TASK");
    cpus = cpus ? cpus : slurm_number("SLURM_CPUS_ON_NODE");
    if (cpus && cpus < machine.cpus)
        machine.cpus = (int)cpus;
    int64_t mib = slurm_number("SLURM_MEM_PER_NODE");
    mib = mib ? mib : slurm_number("SLURM_MEM_PER_CPU") * (cpus ? cpus : machine.cpus);
    if (mib && mib < machine.memory / FW_MIB)
        machine.memory = mib * FW_MIB;
    return machine;
}

fw_resources fw_host_resources(void)
{
    cpu_set_t allowed;
    fw_resources machine = {
        .cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                    ? CPU_COUNT(&allowed)
                    : (int)sysconf(_SC_NPROCESSORS_ONLN),
        .memory = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
    };
    return fw_sysfs_limit("", slurm_limit(machine));
}
