/* From the value of --engine to its back end and settings. */
#include <stdlib.h>
#include <string.h>

#include "backend.h"
#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "fawheel/http/url.h"
#include "registry/docker_config.h"

#define LONGEST_CACHE_NAME 64
#define MOST_CPUS 65536

/* The last one takes any address. */
static const fw_executor_ops *const backends[] = {&fw_local_ops, &fw_kubernetes_ops,
                                                  &fw_docker_ops};

static const fw_executor_ops *backend_of(const char *address)
{
    FW_AUTO_FREE char *config_folder = fw_docker_config_folder();
    FW_AUTO_FREE char *context = fw_docker_context_file(config_folder, "local");
    if (fw_equal(address, "local") && !fw_is_file(context))
        return &fw_local_ops;
    size_t i = 0;
    while (i + 1 < FW_COUNT(backends) &&
           !fw_starts_with(address ? address : "", backends[i]->scheme))
        i++;
    return backends[i];
}

static bool read_setting(fw_executor *executor, const char *text, fw_error *err)
{
    size_t length = strcspn(text, "=");
    FW_AUTO_FREE char *name = fw_copy_n(text, length);
    FW_AUTO_STRINGS fw_strings names = {0};
    for (const fw_setting *setting = executor->ops->settings; setting->name; setting++) {
        fw_strings_add(&names, setting->name);
        if (!fw_equal(name, setting->name))
            continue;
        if (text[length] && text[length + 1] && setting->read(executor, text + length + 1))
            return true;
        fw_fail(err, FW_ERROR_USAGE, "'%s' is not valid", text);
        return fw_error_hint(err, "write it like %s=%s", name, setting->example);
    }
    const char *nearest = fw_nearest(name, (const char *const *)names.items, names.count);
    FW_AUTO_FREE char *known = fw_strings_join(&names, ", ");
    fw_fail(err, FW_ERROR_USAGE, "it has no setting '%s'", name);
    return nearest ? fw_error_hint(err, "did you mean '%s'?", nearest)
                   : fw_error_hint(err, "it takes %s", known);
}

static bool check_cache_name(const char *name, fw_error *err)
{
    static const char allowed[] = FW_ALPHANUMERIC "_.-";
    if (!name || (*name && strlen(name) <= LONGEST_CACHE_NAME && !name[strspn(name, allowed)]))
        return true;
    fw_fail(err, FW_ERROR_USAGE, "--cache '%s' is not the name of a cache", name);
    return fw_error_hint(err, "a cache belongs to its engine, and is no path; name it with up "
                              "to 64 letters, digits, dots and dashes");
}

fw_executor *fw_executor_new(const char *text, fw_executor_defaults defaults, fw_error *err)
{
    FW_AUTO_FREE char *address = text ? fw_copy_n(text, strcspn(text, "?")) : NULL;
    const fw_executor_ops *ops = backend_of(address);
    if (ops == &fw_local_ops && address && !fw_ends_with(FW_LOCAL_ADDRESS, address) &&
        !fw_equal(address, "local")) {
        fw_fail(err, FW_ERROR_USAGE, "--engine " FW_LOCAL_ADDRESS " takes no host or path");
        fw_error_hint(err, "write only settings after it, as in " FW_LOCAL_ADDRESS "?cpus=8");
        return NULL;
    }
    FW_AUTO(fw_executor_close) fw_executor *executor = ops->make(address, defaults);
    executor->ops = ops;
    executor->cache = fw_copy(defaults.cache);
    FW_AUTO_STRINGS fw_strings settings = {0};
    if (text) {
        executor->name = fw_url_without_credentials(text);
        fw_strings_split(&settings, strchrnul(text, '?'), "?&");
    }
    FW_EACH (setting, settings) {
        if (!read_setting(executor, *setting, err)) {
            fw_error_wrap(err, "--engine %s", executor->name);
            return NULL;
        }
    }
    return check_cache_name(executor->cache, err) ? FW_STEAL(executor) : NULL;
}

bool fw_setting_text(char **text, const char *value)
{
    free(*text);
    *text = fw_copy(value);
    return true;
}

bool fw_setting_count(const char *value, int most, int *count)
{
    int64_t number = 0;
    bool valid = fw_parse_integer(value, 1, most, &number);
    *count = (int)number;
    return valid;
}

bool fw_setting_size(const char *value, int64_t *bytes)
{
    return fw_parse_size(value, bytes) && *bytes >= 64 * FW_MIB;
}

bool fw_setting_cache(fw_executor *executor, const char *value)
{
    return fw_setting_text(&executor->cache, value);
}

bool fw_setting_cpus(fw_executor *executor, const char *value)
{
    return fw_setting_count(value, MOST_CPUS, &executor->cap.cpus);
}

bool fw_setting_memory(fw_executor *executor, const char *value)
{
    return fw_setting_size(value, &executor->cap.memory);
}
