#include "spec.h"

#include <math.h>
#include <sys/resource.h>

#include "executor/owner.h"

enum {
    LOW_CPU_SHARES = 64, /* The default is 1024. */
    /* Podman holds itself to these; the second is the kernel's smallest default pid_max. */
    PODMAN_MOST_FILES = 1048576,
    PODMAN_MOST_PROCESSES = 32768,
};

static void set_text(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key, fw_json_text(text));
}

static void set_integer(json_t *object, const char *key, int64_t value)
{
    json_object_set_new(object, key, json_integer(value));
}

static void add_limits(json_t *host, const fw_engine *engine, const fw_container_spec *spec)
{
    if (spec->memory > 0 && engine->info.limits_memory) {
        set_integer(host, "Memory", spec->memory);
        if (engine->info.limits_swap)
            set_integer(host, "MemorySwap", spec->memory); /* Counts memory and swap together. */
    }
    if (spec->cpus > 0 && engine->info.limits_cpus)
        set_integer(host, "NanoCpus", llround(fmin(spec->cpus, engine->info.cpus) * 1e9));
    if (spec->low_priority && engine->info.weighs_cpus)
        set_integer(host, "CpuShares", LOW_CPU_SHARES);
}

static void append_ulimit(json_t *ulimits, const char *name, json_int_t value)
{
    json_array_append_new(ulimits,
                          json_pack("{s:s, s:I, s:I}", "Name", name, "Soft", value, "Hard", value));
}

static void append_own_ulimit(json_t *ulimits, const char *name, int resource, rlim_t most)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0)
        append_ulimit(ulimits, name, (json_int_t)(limit.rlim_max < most ? limit.rlim_max : most));
}

static json_t *ulimits_for(const fw_engine *engine, int64_t stack_size)
{
    json_t *ulimits = json_array();
    append_ulimit(ulimits, "stack", stack_size);
    /* Given one limit, Podman raises these two to maxima that the machine may not allow. */
    if (engine->info.podman && engine->info.local) {
        append_own_ulimit(ulimits, "nofile", RLIMIT_NOFILE, PODMAN_MOST_FILES);
        append_own_ulimit(ulimits, "nproc", RLIMIT_NPROC, PODMAN_MOST_PROCESSES);
    }
    return ulimits;
}

static json_t *mounts_for(const fw_container_spec *spec)
{
    json_t *mounts = json_array();
    for (size_t i = 0; i < spec->mount_count; i++) {
        json_t *mount = json_pack("{s:s}", "Type", "volume");
        set_text(mount, "Source", spec->mounts[i].volume);
        set_text(mount, "Target", spec->mounts[i].target);
        json_array_append_new(mounts, mount);
    }
    return mounts;
}

static json_t *device(const char *path)
{
    return json_pack("{s:s, s:s, s:s}", "PathOnHost", path, "PathInContainer", path,
                     "CgroupPermissions", "rw");
}

static void add_gpu(json_t *host, const fw_engine *engine, fw_gpu gpu)
{
    if (gpu == FW_GPU_AMD)
        json_object_set_new(host, "Devices",
                            json_pack("[oo]", device("/dev/kfd"), device("/dev/dri")));
    else if (gpu == FW_GPU_NVIDIA && engine->info.podman) /* It ignores Docker's way of asking. */
        json_object_set_new(host, "Devices",
                            json_pack("[{s:s}]", "PathOnHost", "nvidia.com/gpu=all"));
    else if (gpu == FW_GPU_NVIDIA)
        json_object_set_new(host, "DeviceRequests",
                            json_pack("[{s:s, s:i, s:[[s]]}]", "Driver", "nvidia", "Count", -1,
                                      "Capabilities", "gpu"));
}

static json_t *host_config(const fw_engine *engine, const fw_container_spec *spec)
{
    /* Following reads the log again from its start, so the engine's own choice of log must not
     * discard, drop or rotate anything. */
    json_t *host = json_pack("{s:{s:s, s:{s:s, s:s}}}", "LogConfig", "Type", "json-file", "Config",
                             "max-size", "1000g", "mode", "blocking");
    json_object_set_new(host, "Mounts", mounts_for(spec));
    set_text(host, "NetworkMode", spec->network);
    add_limits(host, engine, spec);
    add_gpu(host, engine, spec->gpu);
    if (fw_equal(engine->info.os, "windows"))
        return host;
    if (spec->init && engine->info.has_init)
        json_object_set_new(host, "Init", json_true());
    if (spec->stack_size > 0)
        json_object_set_new(host, "Ulimits", ulimits_for(engine, spec->stack_size));
    return host;
}

json_t *fw_container_spec_to_json(const fw_engine *engine, const fw_container_spec *spec)
{
    json_t *body = json_pack("{s:o, s:o}", "Labels", fw_owner_labels(), "HostConfig",
                             host_config(engine, spec));
    set_text(body, "Image", spec->image);
    set_text(body, "User", spec->user);
    if (spec->command.count > 0) {
        json_t *arguments = fw_json_strings(&spec->command);
        json_object_set_new(body, "Entrypoint", json_pack("[O]", json_array_get(arguments, 0)));
        json_array_remove(arguments, 0);
        json_object_set_new(body, "Cmd", arguments);
    }
    return body;
}
