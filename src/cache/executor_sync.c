#include "fawheel/cache/executor_sync.h"

#include "fawheel/base/staging.h"
#include "fawheel/cache/missing_kernels.h"
#include "fawheel/protocol/call.h"

void fw_executor_sync_open(fw_executor_sync *sync, const fw_executor *executor, fw_packs *packs)
{
    *sync = (fw_executor_sync){executor, packs, PTHREAD_MUTEX_INITIALIZER, .has = json_object()};
}

void fw_executor_sync_close(fw_executor_sync *sync)
{
    json_decref(sync->has);
}

/* Notes what the cache held at the given count of evictions, if that is still the count. */
static void remember(fw_executor_sync *sync, json_t *has, int evictions)
{
    pthread_mutex_lock(&sync->lock);
    if (sync->executor->keeps_cache && evictions == sync->evictions)
        json_object_update(sync->has, has);
    pthread_mutex_unlock(&sync->lock);
}

fw_transfer fw_executor_sync_send(fw_executor_sync *sync, const fw_job *job)
{
    pthread_mutex_lock(&sync->lock);
    fw_transfer transfer = {.job = job, .has = json_copy(sync->has), .evictions = sync->evictions};
    pthread_mutex_unlock(&sync->lock);
    if (!sync->packs)
        return transfer;
    fw_packs_select(sync->packs, job->kernel_group, transfer.has, &transfer.packs);
    if (job->step_group &&
        fw_missing_kernels(&(fw_group_jobs){.items = &job, .count = 1}, sync->packs))
        fw_packs_select(sync->packs, job->step_group, transfer.has, &transfer.packs);
    return transfer;
}

void fw_transfer_clear(fw_transfer *transfer)
{
    fw_strings_clear(&transfer->packs);
    json_decref(transfer->has);
}

/* The driver's `gather` writes a folder for each name that a group has had. Steps always lie so. */
static void take_gathered(fw_packs *packs, const char *kernel_group, const char *out, json_t *has)
{
    FW_EACH_ITEM (name, fw_packs_names(packs, kernel_group)) {
        FW_AUTO_FREE char *folder = fw_format("%s/%s", out, json_string_value(name));
        fw_packs_take(packs, kernel_group, folder, has);
    }
}

void fw_executor_sync_receive(fw_executor_sync *sync, fw_transfer *transfer, const char *folder,
                              bool in_doubt)
{
    if (!sync->packs)
        return;
    const fw_job *job = transfer->job;
    fw_packs_take(sync->packs, job->kernel_group, folder, transfer->has);
    take_gathered(sync->packs, job->kernel_group, folder, NULL);
    take_gathered(sync->packs, job->step_group, folder, transfer->has);
    if (!in_doubt) {
        remember(sync, transfer->has, transfer->evictions);
        return;
    }
    pthread_mutex_lock(&sync->lock);
    json_object_clear(sync->has);
    sync->evictions++;
    pthread_mutex_unlock(&sync->lock);
}

static json_t *known_entries(fw_packs *packs, const fw_strings *kernel_groups)
{
    json_t *known = json_object();
    FW_EACH (kernel_group, *kernel_groups) {
        FW_AUTO_JSON json_t *members = fw_packs_kernels(packs, *kernel_group);
        FW_EACH_ITEM (name, fw_packs_names(packs, *kernel_group))
            json_object_set(known, json_string_value(name), members);
    }
    return known;
}

static bool gather(fw_executor_sync *sync, const fw_strings *kernel_groups, const fw_image *image,
                   fw_progress *progress, const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO(fw_staging_close) fw_staging staging = {0};
    if (!fw_staging_open(&staging, fw_packs_folder(sync->packs), err))
        return false;
    FW_AUTO_JSON json_t *known = known_entries(sync->packs, kernel_groups);
    FW_AUTO_FREE char *title = fw_format("kernels on %s", sync->executor->name);
    bool checked = fw_signing_checks(fw_packs_options_of(sync->packs)->signing);
    const fw_driver_call call = {.bundle = {.known = known},
                                 .options = {.cache_task = "gather", .packs_checked = checked},
                                 .runtime = {.image = image->id},
                                 .out = staging.path,
                                 .title = title,
                                 .progress = progress};
    int evictions = sync->evictions;
    FW_AUTO_JSON json_t *result = fw_driver_run_on_cache(sync->executor, call, cancel, err);
    if (!result)
        return false;
    FW_EACH (kernel_group, *kernel_groups)
        take_gathered(sync->packs, *kernel_group, staging.path, NULL);
    remember(sync, json_object_get(result, "has"), evictions);
    return true;
}

void fw_executor_sync_gather(fw_executor_sync *sync, const fw_strings *kernel_groups,
                             const fw_image *image, fw_progress *progress, const fw_cancel *cancel)
{
    FW_AUTO_ERROR fw_error problem = {0};
    if (sync->packs && sync->executor->keeps_cache && !fw_cancelled(cancel) &&
        !gather(sync, kernel_groups, image, progress, cancel, &problem) &&
        problem.kind != FW_ERROR_CANCELLED)
        fw_progress_warn(progress, "the kernels on %s stay there: %s", sync->executor->name,
                         problem.message);
}
