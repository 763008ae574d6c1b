/* Where the driver runs: an engine with the cache that its jobs share, or a Kubernetes namespace.
 */
#ifndef FAWHEEL_RUN_SITE_H
#define FAWHEEL_RUN_SITE_H

#include "fawheel/engine/cluster.h"
#include "fawheel/plan/budget.h"

#define FW_DEFAULT_CACHE_LIMIT (INT64_C(100) << 30)
#define FW_MOST_SITES 64

/* Owns its members. */
typedef struct {
    char *name;          /* For people; holds no password. */
    char *address;       /* NULL for the default engine. */
    fw_engine *engine;   /* Once connected, it has either this */
    fw_cluster *cluster; /* or this. */
    char *cache;         /* Its name; NULL for the default one. */
    char *network;       /* NULL for the engine's default. */
    char *platform;      /* As in a wheel's name. */
    fw_resources cap;    /* What the user allows; 0 where there is no cap. */
    fw_resources size;   /* Of the engine, or of one pod. */
    int pods;            /* How many a cluster runs at once. */
    fw_pod_shape shape;
} fw_site;

/* What holds for a site whose address does not say otherwise. Borrowed. */
typedef struct {
    const char *cache;
    const char *network;
    fw_resources cap;
} fw_site_defaults;

/* Fills the zeroed `site` from "ADDRESS[?NAME=VALUE&...]" (docs/machines.md), or from NULL for the
 * default engine. Sends nothing; errors are FW_ERROR_USAGE. */
FW_MUST_USE bool fw_site_parse(fw_site *site, const char *text, fw_site_defaults defaults,
                               fw_error *err);
FW_MUST_USE bool fw_site_connect(fw_site *site, const fw_cancel *cancel, fw_error *err);
void fw_site_clear(fw_site *site);

/* All zeroes is empty. */
typedef FW_ARRAY(fw_site) fw_sites;
void fw_sites_clear(fw_sites *sites);

/* What the jobs on the engine may use together, or the job in one pod. */
fw_resources fw_site_budget(const fw_site *site);

/* The rest is for engines only. */

/* The name of the cache's volume, for the caller to free. */
FW_MUST_USE char *fw_site_volume(const fw_site *site);
/* Makes the cache's volume if it is missing, noting `image` as one that can look after it. */
FW_MUST_USE bool fw_site_ensure_cache(const fw_site *site, const char *image,
                                      const fw_cancel *cancel, fw_error *err);
/* Sets `image` to that note (for the caller to free), or to NULL if there is none. */
FW_MUST_USE bool fw_site_find_cache(const fw_site *site, bool *exists, char **image,
                                    const fw_cancel *cancel, fw_error *err);

#endif
