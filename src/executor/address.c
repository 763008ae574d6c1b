/* Reading the value of --engine. */
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/units.h"
#include "fawheel/executor/executor.h"
#include "fawheel/http/url.h"

#define LONGEST_CACHE_NAME 64
#define MOST_PODS 1024
#define MOST_CPUS 65536

/* The first ones are for an engine, and all from CPUS on for a cluster. */
typedef enum {
    CACHE,
    NETWORK,
    CPUS,
    MEMORY,
    PODS,
    DISK,
    USER,
    PENDING,
    PLATFORM,
    NODE_SELECTOR,
    TOLERATION,
    SETTING_COUNT,
} setting;

static const char *const names[] = {"cache",    "network",       "cpus",      "memory",
                                    "pods",     "disk",          "user",      "pending",
                                    "platform", "node-selector", "toleration"};
static const char *const examples[] = {"trial",
                                       "host",
                                       "8",
                                       "32G",
                                       "8",
                                       "40G",
                                       "1000",
                                       "15m",
                                       "linux_aarch64",
                                       "pool=build",
                                       "spot=true:NoSchedule"};

static bool replace_text(char **text, const char *value)
{
    free(*text);
    *text = fw_copy(value);
    return true;
}

static bool read_count(const char *value, int most, int *count)
{
    int64_t number = 0;
    bool valid = fw_parse_integer(value, 1, most, &number);
    *count = (int)number;
    return valid;
}

static bool read_size(const char *value, int64_t *bytes)
{
    return fw_parse_size(value, bytes) && *bytes >= 64 * FW_MIB;
}

static bool apply(fw_executor *executor, setting which, const char *value)
{
    switch (which) {
    case CACHE:
        return replace_text(&executor->cache, value);
    case NETWORK:
        return replace_text(&executor->network, value);
    case CPUS:
        return read_count(value, MOST_CPUS, &executor->cap.cpus);
    case MEMORY:
        return read_size(value, &executor->cap.memory);
    case PODS:
        return read_count(value, MOST_PODS, &executor->pods);
    case DISK:
        return read_size(value, &executor->shape.disk);
    case USER:
        return fw_parse_integer(value, 0, INT32_MAX, &executor->shape.user);
    case PENDING:
        return fw_parse_duration(value, &executor->shape.pending_seconds);
    case PLATFORM:
        return (fw_equal(value, "linux_x86_64") || fw_equal(value, "linux_aarch64")) &&
               replace_text(&executor->platform, value);
    case NODE_SELECTOR:
        fw_strings_add(&executor->shape.node_selectors, value);
        return *value != '=' && strchr(value, '=');
    default:
        fw_strings_add(&executor->shape.tolerations, value);
        return !strchr("=:", *value);
    }
}

static bool read_setting(fw_executor *executor, const char *text, fw_error *err)
{
    setting first = executor->pods ? CPUS : CACHE;
    setting end = executor->pods ? SETTING_COUNT : PODS;
    size_t length = strcspn(text, "=");
    FW_AUTO_FREE char *name = fw_copy_n(text, length);
    FW_AUTO_TEXT fw_text known = {0};
    for (setting which = first; which < end; which++) {
        fw_text_printf(&known, "%s%s", which == first ? "" : ", ", names[which]);
        if (!fw_equal(name, names[which]))
            continue;
        if (text[length] && text[length + 1] && apply(executor, which, text + length + 1))
            return true;
        fw_fail(err, FW_ERROR_USAGE, "'%s' is not valid", text);
        return fw_error_hint(err, "write it like %s=%s", name, examples[which]);
    }
    const char *nearest = fw_nearest(name, names + first, end - first);
    fw_fail(err, FW_ERROR_USAGE, "it has no setting '%s'", name);
    return nearest ? fw_error_hint(err, "did you mean '%s'?", nearest)
                   : fw_error_hint(err, "it takes %s", known.data);
}

static bool check_cache_name(const char *name, fw_error *err)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";
    if (!name || (*name && strlen(name) <= LONGEST_CACHE_NAME && !name[strspn(name, allowed)]))
        return true;
    fw_fail(err, FW_ERROR_USAGE, "--cache '%s' is not the name of a cache", name);
    return fw_error_hint(err, "a cache is a volume of the engine, not a folder; name it with up "
                              "to 64 letters, digits, dots and dashes");
}

static void set_cluster_defaults(fw_executor *executor)
{
    executor->pods = 8;
    executor->platform = fw_copy("linux_x86_64");
    executor->cap.cpus = executor->cap.cpus ? executor->cap.cpus : 4;
    executor->cap.memory = executor->cap.memory ? executor->cap.memory : 24 * FW_GIB;
    executor->shape = (fw_pod_shape){.disk = 20 * FW_GIB, .pending_seconds = INT64_C(15) * 60};
}

bool fw_executor_parse(fw_executor *executor, const char *text, fw_executor_defaults defaults,
                       fw_error *err)
{
    executor->cache = fw_copy(defaults.cache);
    executor->network = fw_copy(defaults.network);
    executor->cap = defaults.cap;
    FW_AUTO_STRINGS fw_strings settings = {0};
    if (text) {
        executor->name = fw_url_without_credentials(text);
        executor->address = fw_copy_n(text, strcspn(text, "?"));
        fw_strings_split(&settings, strchrnul(text, '?'), "?&");
        if (fw_starts_with(text, FW_CLUSTER_SCHEME))
            set_cluster_defaults(executor);
    }
    FW_EACH (one, settings)
        if (!read_setting(executor, *one, err))
            return fw_error_wrap(err, "--engine %s", executor->name);
    return check_cache_name(executor->cache, err);
}
