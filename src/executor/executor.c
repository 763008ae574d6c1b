#include "fawheel/executor/executor.h"

#include <stdlib.h>
#include <string.h>

#include "fawheel/executor/docker/volume.h"

#define IMAGE_LABEL "fawheel.image="

bool fw_executor_connect(fw_executor *executor, const fw_cancel *cancel, fw_error *err)
{
    if (executor->pods) {
        executor->size = executor->cap;
        executor->shape.cpus = executor->cap.cpus;
        executor->shape.memory = executor->cap.memory;
        executor->shape.platform = executor->platform;
        executor->cluster = fw_cluster_connect(executor->address, cancel, err);
        return executor->cluster != NULL;
    }
    executor->engine = fw_engine_connect(executor->address, cancel, err);
    if (!executor->engine)
        return false;
    const fw_engine_info *engine = fw_engine_describe(executor->engine);
    executor->name = executor->name ? executor->name : fw_copy(engine->address);
    executor->platform = fw_copy(engine->platform);
    executor->size = (fw_resources){engine->cpus, engine->memory};
    return true;
}

void fw_executor_clear(fw_executor *executor)
{
    fw_engine_free(&executor->engine);
    fw_cluster_free(&executor->cluster);
    free(executor->name);
    free(executor->address);
    free(executor->cache);
    free(executor->network);
    free(executor->platform);
    fw_strings_clear(&executor->shape.node_selectors);
    fw_strings_clear(&executor->shape.tolerations);
    *executor = (fw_executor){0};
}

void fw_executors_clear(fw_executors *executors)
{
    FW_EACH (executor, *executors)
        fw_executor_clear(executor);
    free(executors->items);
    *executors = (fw_executors){0};
}

fw_resources fw_executor_budget(const fw_executor *executor)
{
    return fw_budget(executor->size, executor->cap);
}

char *fw_executor_volume(const fw_executor *executor)
{
    return executor->cache ? fw_format("fawheel-cache-%s", executor->cache)
                           : fw_copy("fawheel-cache");
}

bool fw_executor_ensure_cache(const fw_executor *executor, const char *image,
                              const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_FREE char *name = fw_executor_volume(executor);
    FW_AUTO_STRINGS fw_strings labels = {0};
    fw_strings_take(&labels, fw_format(IMAGE_LABEL "%s", image));
    return fw_volume_ensure(executor->engine, name, &labels, cancel, err);
}

bool fw_executor_find_cache(const fw_executor *executor, bool *exists, char **image,
                            const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_FREE char *name = fw_executor_volume(executor);
    FW_AUTO(fw_volume_clear) fw_volume volume = {0};
    *image = NULL;
    if (!fw_volume_inspect(executor->engine, name, &volume, cancel, err))
        return false;
    *exists = volume.exists;
    FW_EACH (label, volume.labels)
        if (!*image && fw_starts_with(*label, IMAGE_LABEL))
            *image = fw_copy(*label + strlen(IMAGE_LABEL));
    return true;
}
