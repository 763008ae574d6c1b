#include "post.h"

#include "driver.h"
#include "staging.h"

void fw_post_open(fw_post *post, const fw_site *site, const fw_run_options *options,
                  fw_depot *depot)
{
    *post = (fw_post){.site = site,
                      .options = options,
                      .depot = depot,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .has = json_object()};
}

void fw_post_close(fw_post *post)
{
    fw_supplies_clear(&post->supplies);
    fw_error_clear(&post->loss);
    json_decref(post->has);
}

bool fw_post_tidy(fw_post *post, fw_error *err)
{
    const fw_site *site = post->site;
    const fw_cancel *cancel = post->options->cancel;
    int removed = 0;
    if (!(site->cluster ? fw_cluster_remove_orphans(site->cluster, &removed, cancel, err)
                        : fw_container_remove_orphans(site->engine, &removed, cancel, err)))
        return false;
    if (removed)
        fw_progress_note(post->options->progress, "removed %d %s%s that an earlier run left",
                         removed, site->cluster ? "Job" : "container", removed == 1 ? "" : "s");
    return true;
}

json_t *fw_post_dispatch(fw_post *post, const char *forecast, fw_strings *packs)
{
    pthread_mutex_lock(&post->lock);
    json_t *has = json_copy(post->has);
    pthread_mutex_unlock(&post->lock);
    if (post->depot)
        fw_depot_select(post->depot, forecast, has, packs);
    return has;
}

void fw_post_receive(fw_post *post, const char *forecast, const char *folder, json_t *has)
{
    if (!post->depot)
        return;
    fw_depot_take(post->depot, forecast, folder, has);
    pthread_mutex_lock(&post->lock);
    if (post->site->engine) /* Each pod begins with nothing. */
        json_object_update(post->has, has);
    pthread_mutex_unlock(&post->lock);
}

void fw_post_forget(fw_post *post)
{
    pthread_mutex_lock(&post->lock);
    json_object_clear(post->has);
    pthread_mutex_unlock(&post->lock);
}

static json_t *known_entries(fw_depot *depot, const fw_strings *forecasts)
{
    json_t *known = json_object();
    FW_EACH (forecast, *forecasts)
        json_object_set_new(known, *forecast, fw_depot_kernels(depot, *forecast));
    return known;
}

static bool gather(fw_post *post, const fw_strings *forecasts, const fw_image *image, fw_error *err)
{
    FW_AUTO(fw_staging_close) fw_staging staging = {0};
    if (!fw_staging_open(&staging, fw_depot_folder(post->depot), err))
        return false;
    FW_AUTO_JSON json_t *known = known_entries(post->depot, forecasts);
    FW_AUTO_FREE char *title = fw_format("kernels on %s", post->site->name);
    const fw_chore chore = {.title = title,
                            .task = "gather",
                            .parcel = {.known = known},
                            .image = image,
                            .out = staging.path,
                            .progress = post->options->progress};
    FW_AUTO_JSON json_t *result = fw_driver_tend(post->site, &chore, post->options->cancel, err);
    FW_EACH (forecast, *forecasts) {
        FW_AUTO_FREE char *folder = fw_format("%s/%s", staging.path, *forecast);
        if (result)
            fw_post_receive(post, *forecast, folder, json_object_get(result, "has"));
    }
    return result != NULL;
}

void fw_post_gather(fw_post *post, const fw_strings *forecasts, const fw_image *image)
{
    FW_AUTO_ERROR fw_error problem = {0};
    if (post->depot && post->site->engine && !fw_cancelled(post->options->cancel) &&
        !gather(post, forecasts, image, &problem) && problem.kind != FW_ERROR_CANCELLED)
        fw_progress_warn(post->options->progress, "the kernels on %s stay there: %s",
                         post->site->name, problem.message);
}
