/* What a back end fills in. Its own struct begins with an fw_executor, and each function does what
 * its namesake in executor.h says. */
#pragma once

#include "fawheel/executor/executor.h"

/* A NAME=VALUE of an address. `read` says whether the value is valid. */
typedef struct {
    const char *name;
    const char *example;
    bool (*read)(fw_executor *executor, const char *value);
} fw_setting;

struct fw_executor_ops {
    const char *scheme;         /* How its addresses begin. */
    const char *unit;           /* What it runs a command in, for messages. */
    const fw_setting *settings; /* Ends with all zeroes. */
    /* `address` has no settings. Sets `cap`, `machines` and the traits. */
    fw_executor *(*make)(const char *address, fw_executor_defaults defaults);
    bool (*open)(fw_executor *self, const fw_cancel *cancel, fw_error *err);
    /* Frees what lies beyond the fw_executor. */
    void (*clear)(fw_executor *self);
    bool (*sweep)(const fw_executor *self, int *removed, const fw_cancel *cancel, fw_error *err);
    bool (*run)(const fw_executor *self, const fw_execution *execution, fw_execution_result *result,
                const fw_cancel *cancel, fw_error *err);

    /* These may be NULL, unless a trait promises them. */
    void (*hurry)(fw_executor *self);
    void (*check)(const fw_executor *self, fw_findings *findings);
    bool (*prepare)(const fw_executor *self, fw_image_request request, fw_image *image,
                    fw_progress *progress, const fw_cancel *cancel, fw_error *err);
    bool (*find_image)(const fw_executor *self, const char *name, fw_image *image,
                       const fw_cancel *cancel, fw_error *err);
    bool (*find_cache)(const fw_executor *self, bool *exists, char **image, const fw_cancel *cancel,
                       fw_error *err);
};

extern const fw_executor_ops fw_docker_ops, fw_kubernetes_ops, fw_local_ops;

static inline bool fw_exit_is_interruption(fw_exit exit)
{
    return exit.code > 128 && !exit.oom_killed;
}

/* Objects hold their source's path, so every Linux executor works where a bare bundle does. */
#define FW_LINUX_PATHS \
    { \
        "/tmp/fawheel", "/var/cache/fawheel", "/tmp/fawheel/out", NULL \
    }

/* Parts of settings. */
bool fw_setting_text(char **text, const char *value);
bool fw_setting_count(const char *value, int most, int *count);
bool fw_setting_size(const char *value, int64_t *bytes);
bool fw_setting_cache(fw_executor *executor, const char *value);
bool fw_setting_cpus(fw_executor *executor, const char *value);
bool fw_setting_memory(fw_executor *executor, const char *value);
