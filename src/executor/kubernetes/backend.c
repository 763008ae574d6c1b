/* A Kubernetes namespace as an executor. A command gets a pod, with an empty cache. */
#include "executor/backend.h"

#include <stdlib.h>
#include <string.h>

#include "api.h"
#include "fawheel/base/units.h"
#include "run.h"

#define MOST_PODS 1024

typedef struct {
    fw_executor executor;
    char *address;
    fw_pod_shape shape;
    fw_cluster *cluster;
} kubernetes;

static const fw_paths paths = FW_LINUX_PATHS;

static kubernetes *own(const fw_executor *executor)
{
    return (kubernetes *)executor;
}

static bool read_pods(fw_executor *executor, const char *value)
{
    return fw_setting_count(value, MOST_PODS, &executor->machines);
}

static bool read_disk(fw_executor *executor, const char *value)
{
    return fw_setting_size(value, &own(executor)->shape.disk);
}

static bool read_user(fw_executor *executor, const char *value)
{
    return fw_parse_integer(value, 0, INT32_MAX, &own(executor)->shape.user);
}

static bool read_pending(fw_executor *executor, const char *value)
{
    return fw_parse_duration(value, &own(executor)->shape.pending_seconds);
}

static bool read_platform(fw_executor *executor, const char *value)
{
    return (fw_equal(value, "linux_x86_64") || fw_equal(value, "linux_aarch64")) &&
           fw_setting_text(&executor->platform, value);
}

static bool read_node_selector(fw_executor *executor, const char *value)
{
    fw_strings_add(&own(executor)->shape.node_selectors, value);
    return *value != '=' && strchr(value, '=');
}

static bool read_toleration(fw_executor *executor, const char *value)
{
    fw_strings_add(&own(executor)->shape.tolerations, value);
    return !strchr("=:", *value);
}

static fw_executor *make(const char *address, fw_executor_defaults defaults)
{
    kubernetes *self = fw_alloc(sizeof *self);
    const fw_resources cap = {defaults.cap.cpus ? defaults.cap.cpus : 4,
                              defaults.cap.memory ? defaults.cap.memory : 24 * FW_GIB};
    *self = (kubernetes){
        {.cap = cap,
         .machines = 8,
         .preempts = true,
         .sized_by_address = true,
         .platform = fw_copy("linux_x86_64"),
         .paths = &paths},
        .address = fw_copy(address),
        .shape = {.disk = 20 * FW_GIB, .pending_seconds = INT64_C(15) * 60},
    };
    return &self->executor;
}

static bool open_cluster(fw_executor *executor, const fw_cancel *cancel, fw_error *err)
{
    kubernetes *self = own(executor);
    executor->size = executor->cap;
    executor->description = fw_format("%s lists its Jobs", executor->name);
    self->cluster = fw_cluster_connect(self->address, cancel, err);
    return self->cluster != NULL;
}

static void clear(fw_executor *executor)
{
    kubernetes *self = own(executor);
    fw_cluster_free(&self->cluster);
    fw_strings_clear(&self->shape.node_selectors);
    fw_strings_clear(&self->shape.tolerations);
    free(self->address);
}

static bool sweep(const fw_executor *executor, int *removed, const fw_cancel *cancel, fw_error *err)
{
    return fw_cluster_remove_orphans(own(executor)->cluster, removed, cancel, err);
}

static bool run(const fw_executor *executor, const fw_execution *execution,
                fw_execution_result *result, const fw_cancel *cancel, fw_error *err)
{
    const fw_pod_task task = {executor, &own(executor)->shape, execution};
    bool ran = fw_cluster_run(own(executor)->cluster, &task, result, cancel, err);
    if (!ran && !result->failure && err->kind == FW_ERROR_UNREACHABLE)
        result->failure = FW_FAILURE_LOST;
    if (ran && result->exit.oom_killed && result->exit.code == FW_EXIT_KILLED)
        result->failure = FW_FAILURE_MEMORY;
    return ran;
}

const fw_executor_ops fw_kubernetes_ops = {
    .scheme = FW_CLUSTER_SCHEME,
    .unit = "Job",
    .settings =
        (const fw_setting[]){
            {"cpus", "8", fw_setting_cpus},
            {"memory", "32G", fw_setting_memory},
            {"pods", "8", read_pods},
            {"disk", "40G", read_disk},
            {"user", "1000", read_user},
            {"pending", "15m", read_pending},
            {"platform", "linux_aarch64", read_platform},
            {"node-selector", "pool=build", read_node_selector},
            {"toleration", "spot=true:NoSchedule", read_toleration},
            {0},
        },
    .make = make,
    .open = open_cluster,
    .clear = clear,
    .sweep = sweep,
    .run = run,
};
