/* Sorting a plan's jobs into JSON objects, whose keys keep the order of their arrival. */
#pragma once

#include "fawheel/plan/plan.h"

/* Adds `value` to the array at `key`, and takes it. */
static inline void file_under(json_t *groups, const char *key, json_t *value)
{
    json_array_append_new(fw_json_array_at(groups, key), value);
}

static inline const fw_job *job_at(const fw_plan *plan, const json_t *indexes, size_t position)
{
    return &plan->jobs.items[json_integer_value(json_array_get(indexes, position))];
}
