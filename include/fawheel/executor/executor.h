/* Where the driver runs: an engine with the cache that its jobs share, or a Kubernetes namespace.
 */
#ifndef FAWHEEL_EXECUTOR_EXECUTOR_H
#define FAWHEEL_EXECUTOR_EXECUTOR_H

#include "fawheel/executor/kubernetes/cluster.h"
#include "fawheel/host/budget.h"

#define FW_DEFAULT_CACHE_LIMIT (INT64_C(100) << 30)
#define FW_MOST_EXECUTORS 64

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
} fw_executor;

/* What holds for an executor whose address does not say otherwise. Borrowed. */
typedef struct {
    const char *cache;
    const char *network;
    fw_resources cap;
} fw_executor_defaults;

/* Fills the zeroed `executor` from "ADDRESS[?NAME=VALUE&...]" (docs/machines.md), or from NULL for
 * the default engine. Sends nothing; errors are FW_ERROR_USAGE. */
FW_MUST_USE bool fw_executor_parse(fw_executor *executor, const char *text,
                                   fw_executor_defaults defaults, fw_error *err);
FW_MUST_USE bool fw_executor_connect(fw_executor *executor, const fw_cancel *cancel, fw_error *err);
void fw_executor_clear(fw_executor *executor);

/* All zeroes is empty. */
typedef FW_ARRAY(fw_executor) fw_executors;
void fw_executors_clear(fw_executors *executors);

/* What the jobs on the engine may use together, or the job in one pod. */
fw_resources fw_executor_budget(const fw_executor *executor);

/* The rest is for engines only. */

/* The name of the cache's volume, for the caller to free. */
FW_MUST_USE char *fw_executor_volume(const fw_executor *executor);
/* Makes the cache's volume if it is missing, noting `image` as one that can look after it. */
FW_MUST_USE bool fw_executor_ensure_cache(const fw_executor *executor, const char *image,
                                          const fw_cancel *cancel, fw_error *err);
/* Sets `image` to that note (for the caller to free), or to NULL if there is none. */
FW_MUST_USE bool fw_executor_find_cache(const fw_executor *executor, bool *exists, char **image,
                                        const fw_cancel *cancel, fw_error *err);

#endif
