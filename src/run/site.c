#include "fawheel/run/site.h"

#include <stdlib.h>
#include <string.h>

#include "fawheel/engine/volume.h"

#define IMAGE_LABEL "fawheel.image="

bool fw_site_connect(fw_site *site, const fw_cancel *cancel, fw_error *err)
{
    if (site->pods) {
        site->size = site->cap;
        site->shape.cpus = site->cap.cpus;
        site->shape.memory = site->cap.memory;
        site->shape.platform = site->platform;
        site->cluster = fw_cluster_connect(site->address, cancel, err);
        return site->cluster != NULL;
    }
    site->engine = fw_engine_connect(site->address, cancel, err);
    if (!site->engine)
        return false;
    const fw_engine_info *engine = fw_engine_describe(site->engine);
    site->name = site->name ? site->name : fw_copy(engine->address);
    site->platform = fw_copy(engine->platform);
    site->size = (fw_resources){engine->cpus, engine->memory};
    return true;
}

void fw_site_clear(fw_site *site)
{
    fw_engine_free(&site->engine);
    fw_cluster_free(&site->cluster);
    free(site->name);
    free(site->address);
    free(site->cache);
    free(site->network);
    free(site->platform);
    fw_strings_clear(&site->shape.node_selectors);
    fw_strings_clear(&site->shape.tolerations);
    *site = (fw_site){0};
}

void fw_sites_clear(fw_sites *sites)
{
    FW_EACH (site, *sites)
        fw_site_clear(site);
    free(sites->items);
    *sites = (fw_sites){0};
}

fw_resources fw_site_budget(const fw_site *site)
{
    return fw_budget(site->size, site->cap);
}

char *fw_site_volume(const fw_site *site)
{
    return site->cache ? fw_format("fawheel-cache-%s", site->cache) : fw_copy("fawheel-cache");
}

bool fw_site_ensure_cache(const fw_site *site, const char *image, const fw_cancel *cancel,
                          fw_error *err)
{
    FW_AUTO_FREE char *name = fw_site_volume(site);
    FW_AUTO_STRINGS fw_strings labels = {0};
    fw_strings_take(&labels, fw_format(IMAGE_LABEL "%s", image));
    return fw_volume_ensure(site->engine, name, &labels, cancel, err);
}

bool fw_site_find_cache(const fw_site *site, bool *exists, char **image, const fw_cancel *cancel,
                        fw_error *err)
{
    FW_AUTO_FREE char *name = fw_site_volume(site);
    FW_AUTO(fw_volume_clear) fw_volume volume = {0};
    *image = NULL;
    if (!fw_volume_inspect(site->engine, name, &volume, cancel, err))
        return false;
    *exists = volume.exists;
    FW_EACH (label, volume.labels)
        if (!*image && fw_starts_with(*label, IMAGE_LABEL))
            *image = fw_copy(*label + strlen(IMAGE_LABEL));
    return true;
}
