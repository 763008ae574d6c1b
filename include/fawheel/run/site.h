/* Where the driver runs: an engine, and the cache that its jobs share. */
#ifndef FAWHEEL_RUN_SITE_H
#define FAWHEEL_RUN_SITE_H

#include "fawheel/engine/engine.h"

#define FW_DEFAULT_CACHE_LIMIT (INT64_C(100) << 30)

/* All of it is borrowed. */
typedef struct {
    fw_engine *engine;
    const char *cache;   /* Its name; NULL for the default one. */
    const char *network; /* NULL for the engine's default. */
} fw_site;

/* An FW_ERROR_USAGE unless `name` (which may be NULL) can name a cache. */
FW_MUST_USE bool fw_site_check_cache_name(const char *name, fw_error *err);
/* The name of the cache's volume, for the caller to free. */
FW_MUST_USE char *fw_site_volume(const fw_site *site);

/* Makes the cache's volume if it is missing, noting `image` as one that can look after it. */
FW_MUST_USE bool fw_site_ensure_cache(const fw_site *site, const char *image,
                                      const fw_cancel *cancel, fw_error *err);
/* Sets `image` to that note (for the caller to free), or to NULL if there is none. */
FW_MUST_USE bool fw_site_find_cache(const fw_site *site, bool *exists, char **image,
                                    const fw_cancel *cancel, fw_error *err);

#endif
