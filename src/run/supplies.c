#include "supplies.h"

#include <stdlib.h>

#include "fawheel/run/bundle.h"
#include "images.h"

/* Takes `key`. */
static fw_supply *find_or_add(fw_supplies *supplies, char *key)
{
    FW_EACH (supply, *supplies) {
        if (fw_equal(supply->key, key)) {
            free(key);
            return supply;
        }
    }
    fw_supply *supply = FW_APPEND(*supplies);
    supply->key = key;
    return supply;
}

const fw_source *fw_supplies_source(fw_supplies *supplies, const fw_job *job,
                                    const fw_run_options *options, fw_error *err)
{
    FW_AUTO_FREE char *parts = fw_strings_join(&job->submodules, " ");
    fw_supply *supply =
        find_or_add(supplies, fw_format("source %s %s %s", job->ref, parts, job->source));
    if (!supply->source && !supply->error.kind)
        supply->source = fw_bundle_source(job, options->progress, options->cancel, &supply->error);
    if (!supply->source)
        fw_error_copy(err, &supply->error);
    return supply->source;
}

const fw_image *fw_supplies_image(fw_supplies *supplies, const fw_site *site, const fw_job *job,
                                  const fw_run_options *options, fw_error *err)
{
    fw_supply *supply = find_or_add(supplies, fw_format("image %s %s", job->platform, job->image));
    if (!supply->image) {
        supply->image = fw_alloc(sizeof *supply->image);
        fw_image_wish wish = fw_images_wish(job, options->pins);
        if (site->cluster) {
            supply->image->id = fw_images_reference(wish);
            return supply->image;
        }
        if (fw_images_provide(site, wish, supply->image, options->progress, options->cancel,
                              &supply->error) &&
            fw_site_ensure_cache(site, job->image, options->cancel, &supply->error))
            return supply->image;
    }
    if (!supply->error.kind)
        return supply->image;
    fw_error_copy(err, &supply->error);
    return NULL;
}

void fw_supplies_clear(fw_supplies *supplies)
{
    FW_EACH (supply, *supplies) {
        free(supply->key);
        fw_source_free(&supply->source);
        if (supply->image)
            fw_image_clear(supply->image);
        free(supply->image);
        fw_error_clear(&supply->error);
    }
    free(supplies->items);
    *supplies = (fw_supplies){0};
}
