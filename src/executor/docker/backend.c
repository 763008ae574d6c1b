/* A Docker or Podman engine as an executor. A command gets a container, and the cache is a volume.
 */
#include "executor/backend.h"

#include <stdlib.h>
#include <string.h>

#include "container.h"
#include "executor/registry/docker_config.h"
#include "fawheel/base/markup.h"
#include "image.h"
#include "volume.h"

#define SHORT_PATIENCE_SECONDS 20

typedef struct {
    fw_executor executor;
    char *address; /* NULL for the default engine. */
    char *network; /* NULL for the engine's default. */
    char *volume;
    fw_engine *engine;
} docker;

static const fw_paths linux_paths = FW_LINUX_PATHS;
/* Windows copies nothing into or out of a volume, and only to drive C. */
static const fw_paths windows_paths = {"C:\\", "C:\\cache", "C:\\out", NULL};

static docker *own(const fw_executor *executor)
{
    return (docker *)executor;
}

static bool read_network(fw_executor *executor, const char *value)
{
    return fw_setting_text(&own(executor)->network, value);
}

static fw_executor *make(const char *address, fw_executor_defaults defaults)
{
    docker *self = fw_alloc(sizeof *self);
    *self = (docker){
        {.cap = defaults.cap,
         .machines = 1,
         .keeps_cache = true,
         .holds_images = true,
         .emulates = true},
        .address = fw_copy(address),
        .network = fw_copy(defaults.network),
    };
    return &self->executor;
}

static bool open_engine(fw_executor *executor, const fw_cancel *cancel, fw_error *err)
{
    docker *self = own(executor);
    self->engine = fw_engine_connect(self->address, cancel, err);
    if (!self->engine)
        return false;
    const fw_engine_info *engine = &self->engine->info;
    self->volume =
        executor->cache ? fw_format("fawheel-cache-%s", executor->cache) : fw_copy("fawheel-cache");
    executor->name = executor->name ? executor->name : fw_copy(engine->address);
    executor->description =
        fw_format("%s%s %s at %s", engine->rootless ? "rootless " : "",
                  engine->podman ? "Podman" : "Docker", engine->version, engine->address);
    executor->platform = fw_copy(engine->platform);
    executor->size = (fw_resources){engine->cpus, engine->memory};
    executor->paths = fw_equal(engine->os, "windows") ? &windows_paths : &linux_paths;
    executor->keeps_failed = executor->paths == &linux_paths;
    fw_docker_config_proxies(self->engine->config, self->engine->info.address, &executor->proxies);
    return true;
}

static void clear(fw_executor *executor)
{
    docker *self = own(executor);
    fw_engine_free(&self->engine);
    free(self->address);
    free(self->network);
    free(self->volume);
}

static void hurry(fw_executor *executor)
{
    own(executor)->engine->patience_seconds = SHORT_PATIENCE_SECONDS;
}

static void check(const fw_executor *executor, fw_findings *findings)
{
    fw_engine_check(&own(executor)->engine->info, findings);
}

static bool sweep(const fw_executor *executor, int *removed, const fw_cancel *cancel, fw_error *err)
{
    return fw_container_remove_orphans(own(executor)->engine, removed, cancel, err);
}

static bool prepare(const fw_executor *executor, fw_image_request request, fw_image *image,
                    fw_progress *progress, const fw_cancel *cancel, fw_error *err)
{
    const docker *self = own(executor);
    return fw_image_prepare(self->engine, self->network, request, image, progress, cancel, err) &&
           fw_volume_ensure(self->engine, self->volume, request.name, cancel, err);
}

static bool find_image(const fw_executor *executor, const char *name, fw_image *image,
                       const fw_cancel *cancel, fw_error *err)
{
    return fw_image_inspect(own(executor)->engine, name, image, cancel, err);
}

static bool find_cache(const fw_executor *executor, bool *exists, char **image,
                       const fw_cancel *cancel, fw_error *err)
{
    return fw_volume_find(own(executor)->engine, own(executor)->volume, exists, image, cancel, err);
}

/* The commands share the budget among themselves. These limits stop one that runs away. */
static void add_limits(const fw_executor *executor, fw_container_spec *spec)
{
    fw_resources budget = fw_executor_budget(executor);
    int64_t cap = executor->cap.memory;
    int64_t whole = cap && cap < executor->size.memory ? cap : executor->size.memory;
    spec->memory = cap ? whole : (budget.memory + whole) / 2;
    spec->cpus = budget.cpus < executor->size.cpus ? budget.cpus : 0;
    spec->low_priority = true;
}

static char *create(const docker *self, const fw_execution *execution, const fw_cancel *cancel,
                    fw_error *err)
{
    const fw_runtime *runtime = &execution->runtime;
    const fw_paths *paths = self->executor.paths;
    bool windows = paths == &windows_paths;
    /* The work gets a volume too, because overlay file systems are slow. */
    const fw_mount mounts[] = {{.volume = self->volume, .target = paths->cache},
                               {.target = paths->work}};
    fw_container_spec spec = {
        .image = runtime->image,
        .platform = fw_equal(runtime->platform, self->executor.platform) ? NULL : runtime->platform,
        .name = runtime->name,
        .command = execution->command,
        .user = windows ? "ContainerAdministrator" : "0",
        .mounts = mounts,
        .mount_count = windows ? 1 : 2,
        .stack_size = runtime->stack_size,
        .network = runtime->offline ? "none" : self->network,
        .init = true,
        .gpu = runtime->gpu,
    };
    if (runtime->budgeted)
        add_limits(&self->executor, &spec);
    return fw_container_create(self->engine, &spec, cancel, err);
}

static bool run_container(const docker *self, const char *id, const fw_execution *execution,
                          fw_exit *exit, const fw_cancel *cancel, fw_error *err)
{
    const fw_paths *paths = self->executor.paths;
    if (!fw_container_copy_in(self->engine, id, paths->work, execution->tar_fd, cancel, err) ||
        !fw_container_start(self->engine, id, cancel, err) ||
        !fw_container_follow(self->engine, id, execution->on_line, execution->context, exit, cancel,
                             err))
        return false;
    if (exit->code != 0)
        return true;
    execution->on_stage(execution->context, "collect", NULL);
    return fw_container_copy_out(self->engine, id, paths->out, execution->out, cancel, err);
}

static char *command_to_enter(const docker *self, const char *id, const char *shell)
{
    const fw_engine_info *engine = &self->engine->info;
    FW_AUTO_TEXT fw_text tool = {0};
    fw_text_add(&tool, engine->podman ? "podman" : "docker");
    if (self->address && !fw_starts_with(self->address, "/") && !strstr(self->address, "://")) {
        fw_text_add(&tool, " --context ");
        fw_add_shell_word(&tool, self->address);
    } else if (self->address || engine->podman) {
        fw_text_add(&tool, engine->podman ? " --url " : " -H ");
        fw_add_shell_word(&tool, engine->address);
    }
    return fw_format("%s start %.12s && %s exec -it %.12s %s", tool.data, id, tool.data, id, shell);
}

static bool run(const fw_executor *executor, const fw_execution *execution,
                fw_execution_result *result, const fw_cancel *cancel, fw_error *err)
{
    const docker *self = own(executor);
    FW_AUTO_FREE char *id = create(self, execution, cancel, err);
    bool ran = id && run_container(self, id, execution, &result->exit, cancel, err);
    bool failed = !ran || result->exit.code != 0;
    if (failed && !fw_cancelled(cancel) && !fw_engine_answers(self->engine, cancel))
        result->failure = FW_FAILURE_LOST;
    else if (!ran && err->kind == FW_ERROR_UNREACHABLE)
        result->failure = FW_FAILURE_INTERRUPTED;
    bool may_keep = ran && failed && !result->failure && !fw_exit_is_interruption(result->exit) &&
                    execution->shell_command;
    const char *shell = may_keep ? execution->shell_command(execution->context) : NULL;
    /* Removing kills it, which loses nothing: the cache outlasts it. */
    FW_AUTO_ERROR fw_error problem = {0};
    if (shell)
        result->shell = command_to_enter(self, id, shell);
    else if (id && result->failure == FW_FAILURE_LOST)
        result->leftover = fw_copy("the engine does not answer");
    else if (id && !fw_container_remove(self->engine, id, NULL, &problem))
        result->leftover = fw_copy(problem.message);
    return ran;
}

const fw_executor_ops fw_docker_ops = {
    .scheme = "",
    .unit = "container",
    .settings =
        (const fw_setting[]){
            {"cache", "trial", fw_setting_cache},
            {"network", "host", read_network},
            {"cpus", "8", fw_setting_cpus},
            {"memory", "32G", fw_setting_memory},
            {0},
        },
    .make = make,
    .open = open_engine,
    .clear = clear,
    .sweep = sweep,
    .run = run,
    .hurry = hurry,
    .check = check,
    .prepare = prepare,
    .find_image = find_image,
    .find_cache = find_cache,
};
