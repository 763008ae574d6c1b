#include "fetched.h"

#include <stdlib.h>

#include "fawheel/plan/pins.h"
#include "fawheel/run/job_source.h"

/* Takes `key`. */
static fw_fetched_item *find_or_add(fw_fetched *fetched, char *key)
{
    FW_EACH (item, *fetched) {
        if (fw_equal(item->key, key)) {
            free(key);
            return item;
        }
    }
    fw_fetched_item *item = FW_APPEND(*fetched);
    item->key = key;
    return item;
}

const fw_source *fw_fetched_source(fw_fetched *fetched, const fw_job *job, fw_error *err)
{
    FW_AUTO_FREE char *parts = fw_strings_join(&job->submodules, " ");
    fw_fetched_item *item = find_or_add(
        fetched, fw_format("source %s %s %s %s", job->project->name, job->ref, parts, job->source));
    if (!item->source && !item->error.kind)
        item->source = fw_job_source(job, fetched->progress, fetched->cancel, &item->error);
    if (!item->source)
        fw_error_copy(err, &item->error);
    return item->source;
}

const fw_image *fw_fetched_image(fw_fetched *fetched, const fw_executor *executor,
                                 const fw_job *job, const json_t *pins, fw_error *err)
{
    fw_fetched_item *item =
        find_or_add(fetched, fw_format("image %s %s", job->platform, job->image));
    if (!item->image) {
        item->image = fw_alloc(sizeof *item->image);
        const fw_image_request request = {job->image, job->base_image, fw_job_image_platform(job),
                                          fw_pins_digest(pins, job)};
        if (fw_executor_prepare(executor, request, item->image, fetched->progress, fetched->cancel,
                                &item->error))
            return item->image;
    }
    if (!item->error.kind)
        return item->image;
    fw_error_copy(err, &item->error);
    return NULL;
}

void fw_fetched_clear(fw_fetched *fetched)
{
    FW_EACH (item, *fetched) {
        free(item->key);
        fw_source_free(&item->source);
        if (item->image)
            fw_image_clear(item->image);
        free(item->image);
        fw_error_clear(&item->error);
    }
    free(fetched->items);
    *fetched = (fw_fetched){0};
}
