#include "post.h"

#include "fawheel/base/staging.h"
#include "fawheel/base/units.h"
#include "fawheel/protocol/call.h"

void fw_post_open(fw_post *post, const fw_executor *executor, const fw_run_options *options,
                  fw_packs *depot)
{
    *post = (fw_post){.executor = executor,
                      .options = options,
                      .depot = depot,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .has = json_object(),
                      .halvings = json_object()};
}

void fw_post_close(fw_post *post)
{
    fw_fetched_clear(&post->fetched);
    fw_error_clear(&post->loss);
    json_decref(post->has);
    json_decref(post->halvings);
}

bool fw_post_tidy(fw_post *post, fw_error *err)
{
    const fw_executor *executor = post->executor;
    const fw_cancel *cancel = post->options->cancel;
    int removed = 0;
    if (!(executor->cluster ? fw_cluster_remove_orphans(executor->cluster, &removed, cancel, err)
                            : fw_container_remove_orphans(executor->engine, &removed, cancel, err)))
        return false;
    if (removed)
        fw_progress_note(post->options->progress, "removed %d %s%s that an earlier run left",
                         removed, executor->cluster ? "Job" : "container", fw_plural(removed));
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
    if (post->executor->engine && evictions == post->evictions) /* Each pod begins with nothing. */
        json_object_update(post->has, has);
    pthread_mutex_unlock(&post->lock);
}

fw_dispatch fw_post_dispatch(fw_post *post, const char *kernel_group)
{
    pthread_mutex_lock(&post->lock);
    fw_dispatch dispatch = {.kernel_group = kernel_group,
                            .has = json_copy(post->has),
                            .evictions = post->evictions,
                            .halvings = (int)fw_json_integer(post->halvings, kernel_group)};
    pthread_mutex_unlock(&post->lock);
    if (post->depot)
        fw_packs_select(post->depot, kernel_group, dispatch.has, &dispatch.packs);
    return dispatch;
}

void fw_dispatch_clear(fw_dispatch *dispatch)
{
    fw_strings_clear(&dispatch->packs);
    json_decref(dispatch->has);
}

/* The driver's `gather` writes a folder for each name that a group has had. */
static void take_gathered(fw_packs *depot, const char *kernel_group, const char *out)
{
    const json_t *names = fw_packs_names(depot, kernel_group);
    for (size_t i = 0; i < json_array_size(names); i++) {
        FW_AUTO_FREE char *folder =
            fw_format("%s/%s", out, json_string_value(json_array_get(names, i)));
        fw_packs_take(depot, kernel_group, folder, NULL);
    }
}

void fw_post_halve(fw_post *post, const fw_dispatch *dispatch)
{
    pthread_mutex_lock(&post->lock);
    /* Pods that were killed side by side count once. */
    if (fw_json_integer(post->halvings, dispatch->kernel_group) == dispatch->halvings)
        json_object_set_new(post->halvings, dispatch->kernel_group,
                            json_integer(dispatch->halvings + 1));
    pthread_mutex_unlock(&post->lock);
}

void fw_post_receive(fw_post *post, fw_dispatch *dispatch, const char *folder, bool in_doubt)
{
    if (!post->depot)
        return;
    fw_packs_take(post->depot, dispatch->kernel_group, folder, dispatch->has);
    take_gathered(post->depot, dispatch->kernel_group, folder);
    if (!in_doubt) {
        remember(post, dispatch->has, dispatch->evictions);
        return;
    }
    pthread_mutex_lock(&post->lock);
    json_object_clear(post->has);
    post->evictions++;
    pthread_mutex_unlock(&post->lock);
}

static json_t *known_entries(fw_packs *depot, const fw_strings *kernel_groups)
{
    json_t *known = json_object();
    FW_EACH (kernel_group, *kernel_groups) {
        FW_AUTO_JSON json_t *members = fw_packs_kernels(depot, *kernel_group);
        const json_t *names = fw_packs_names(depot, *kernel_group);
        for (size_t i = 0; i < json_array_size(names); i++)
            json_object_set(known, json_string_value(json_array_get(names, i)), members);
    }
    return known;
}

static bool gather(fw_post *post, const fw_strings *kernel_groups, const fw_image *image,
                   fw_error *err)
{
    FW_AUTO(fw_staging_close) fw_staging staging = {0};
    if (!fw_staging_open(&staging, fw_packs_folder(post->depot), err))
        return false;
    FW_AUTO_JSON json_t *known = known_entries(post->depot, kernel_groups);
    FW_AUTO_FREE char *title = fw_format("kernels on %s", post->executor->name);
    const fw_cache_task cache_task = {.title = title,
                                      .task = "gather",
                                      .bundle = {.known = known},
                                      .image = image,
                                      .out = staging.path,
                                      .progress = post->options->progress};
    int evictions = count_evictions(post);
    FW_AUTO_JSON json_t *result =
        fw_driver_run_on_cache(post->executor, &cache_task, post->options->cancel, err);
    if (!result)
        return false;
    FW_EACH (kernel_group, *kernel_groups)
        take_gathered(post->depot, *kernel_group, staging.path);
    remember(post, json_object_get(result, "has"), evictions);
    return true;
}

void fw_post_gather(fw_post *post, const fw_strings *kernel_groups, const fw_image *image)
{
    FW_AUTO_ERROR fw_error problem = {0};
    if (post->depot && post->executor->engine && !fw_cancelled(post->options->cancel) &&
        !gather(post, kernel_groups, image, &problem) && problem.kind != FW_ERROR_CANCELLED)
        fw_progress_warn(post->options->progress, "the kernels on %s stay there: %s",
                         post->executor->name, problem.message);
}
