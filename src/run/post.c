#include "post.h"

#include "driver.h"
#include "fawheel/base/units.h"
#include "staging.h"

void fw_post_open(fw_post *post, const fw_site *site, const fw_run_options *options,
                  fw_depot *depot)
{
    *post = (fw_post){.site = site,
                      .options = options,
                      .depot = depot,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .has = json_object(),
                      .halvings = json_object()};
}

void fw_post_close(fw_post *post)
{
    fw_supplies_clear(&post->supplies);
    fw_error_clear(&post->loss);
    json_decref(post->has);
    json_decref(post->halvings);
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
                         removed, site->cluster ? "Job" : "container", fw_plural(removed));
    return true;
}

static int count_evictions(fw_post *post)
{
    pthread_mutex_lock(&post->lock);
    int evictions = post->evictions;
    pthread_mutex_unlock(&post->lock);
    return evictions;
}

/* Notes what the cache held at the given count of evictions, if that is still the count. */
static void remember(fw_post *post, json_t *has, int evictions)
{
    pthread_mutex_lock(&post->lock);
    if (post->site->engine && evictions == post->evictions) /* Each pod begins with nothing. */
        json_object_update(post->has, has);
    pthread_mutex_unlock(&post->lock);
}

fw_dispatch fw_post_dispatch(fw_post *post, const char *forecast)
{
    pthread_mutex_lock(&post->lock);
    fw_dispatch dispatch = {.forecast = forecast,
                            .has = json_copy(post->has),
                            .evictions = post->evictions,
                            .halvings = (int)fw_json_integer(post->halvings, forecast)};
    pthread_mutex_unlock(&post->lock);
    if (post->depot)
        fw_depot_select(post->depot, forecast, dispatch.has, &dispatch.packs);
    return dispatch;
}

void fw_dispatch_clear(fw_dispatch *dispatch)
{
    fw_strings_clear(&dispatch->packs);
    json_decref(dispatch->has);
}

/* The driver's `gather` writes a folder for each name that a group has had. */
static void take_gathered(fw_depot *depot, const char *forecast, const char *out)
{
    const json_t *names = fw_depot_names(depot, forecast);
    for (size_t i = 0; i < json_array_size(names); i++) {
        FW_AUTO_FREE char *folder =
            fw_format("%s/%s", out, json_string_value(json_array_get(names, i)));
        fw_depot_take(depot, forecast, folder, NULL);
    }
}

void fw_post_halve(fw_post *post, const fw_dispatch *dispatch)
{
    pthread_mutex_lock(&post->lock);
    /* Pods that were killed side by side count once. */
    if (fw_json_integer(post->halvings, dispatch->forecast) == dispatch->halvings)
        json_object_set_new(post->halvings, dispatch->forecast,
                            json_integer(dispatch->halvings + 1));
    pthread_mutex_unlock(&post->lock);
}

void fw_post_receive(fw_post *post, fw_dispatch *dispatch, const char *folder, bool in_doubt)
{
    if (!post->depot)
        return;
    fw_depot_take(post->depot, dispatch->forecast, folder, dispatch->has);
    take_gathered(post->depot, dispatch->forecast, folder);
    if (!in_doubt) {
        remember(post, dispatch->has, dispatch->evictions);
        return;
    }
    pthread_mutex_lock(&post->lock);
    json_object_clear(post->has);
    post->evictions++;
    pthread_mutex_unlock(&post->lock);
}

static json_t *known_entries(fw_depot *depot, const fw_strings *forecasts)
{
    json_t *known = json_object();
    FW_EACH (forecast, *forecasts) {
        FW_AUTO_JSON json_t *members = fw_depot_kernels(depot, *forecast);
        const json_t *names = fw_depot_names(depot, *forecast);
        for (size_t i = 0; i < json_array_size(names); i++)
            json_object_set(known, json_string_value(json_array_get(names, i)), members);
    }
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
    int evictions = count_evictions(post);
    FW_AUTO_JSON json_t *result = fw_driver_tend(post->site, &chore, post->options->cancel, err);
    if (!result)
        return false;
    FW_EACH (forecast, *forecasts)
        take_gathered(post->depot, *forecast, staging.path);
    remember(post, json_object_get(result, "has"), evictions);
    return true;
}

void fw_post_gather(fw_post *post, const fw_strings *forecasts, const fw_image *image)
{
    FW_AUTO_ERROR fw_error problem = {0};
    if (post->depot && post->site->engine && !fw_cancelled(post->options->cancel) &&
        !gather(post, forecasts, image, &problem) && problem.kind != FW_ERROR_CANCELLED)
        fw_progress_warn(post->options->progress, "the kernels on %s stay there: %s",
                         post->site->name, problem.message);
}
