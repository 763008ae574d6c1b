#include "fawheel/run/site.h"

#include <string.h>

#include "fawheel/engine/volume.h"

#define IMAGE_LABEL "fawheel.image="
#define LONGEST_NAME 64

bool fw_site_check_cache_name(const char *name, fw_error *err)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";
    if (!name || (*name && strlen(name) <= LONGEST_NAME && !name[strspn(name, allowed)]))
        return true;
    fw_fail(err, FW_ERROR_USAGE, "--cache '%s' is not the name of a cache", name);
    return fw_error_hint(err, "a cache is a volume of the engine, not a folder; name it with up "
                              "to 64 letters, digits, dots and dashes");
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
