#include "runner.h"

#include <strings.h>

static bool has(const json_t *labels, const char *label)
{
    for (size_t i = 0; i < json_array_size(labels); i++)
        if (strcasecmp(json_string_value(json_array_get(labels, i)), label) == 0)
            return true;
    return false;
}

json_t *fw_runner_labels(const fw_job *job)
{
    json_t *labels =
        json_is_array(job->runner) ? json_copy(job->runner) : json_pack("[O]", job->runner);
    if (!has(labels, "self-hosted"))
        return labels;
    if (!has(labels, "linux") && !has(labels, "windows") && !has(labels, "macos"))
        json_array_append_new(
            labels, json_string(fw_starts_with(job->platform, "linux") ? "linux" : "windows"));
    if (!has(labels, "x64") && !has(labels, "arm64"))
        json_array_append_new(labels,
                              json_string(fw_ends_with(job->platform, "x86_64") ? "x64" : "arm64"));
    return labels;
}
