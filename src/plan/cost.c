#include "cost.h"

#define EVERY_KERNEL "*"

/* `parts` maps each head dimension and dtype that the group needs to its number of units. */
static void add_parts(json_t *parts, const fw_job *job)
{
    size_t count = job->head_dims.count * job->dtypes.count;
    if (!count)
        json_object_set_new(parts, EVERY_KERNEL, json_integer(job->units));
    FW_EACH (size, job->head_dims) {
        FW_EACH (dtype, job->dtypes) {
            FW_AUTO_FREE char *part = fw_format("%s %s", *size, *dtype);
            json_object_set_new(parts, part, json_integer(count ? job->units / (int)count : 0));
        }
    }
}

static int64_t count_units(json_t *parts)
{
    if (json_object_get(parts, EVERY_KERNEL))
        return fw_json_integer(parts, EVERY_KERNEL);
    int64_t units = 0;
    for (void *at = json_object_iter(parts); at; at = json_object_iter_next(parts, at))
        units += json_integer_value(json_object_iter_value(at));
    return units;
}

fw_plan_cost fw_plan_estimate(const fw_plan *plan)
{
    fw_plan_cost cost = {0};
    FW_AUTO_JSON json_t *groups = json_object();
    FW_EACH (job, plan->jobs) {
        if (job->backend == FW_BACKEND_TRITON)
            continue;
        if (!json_object_get(groups, job->kernel_group))
            json_object_set_new(groups, job->kernel_group, json_object());
        add_parts(json_object_get(groups, job->kernel_group), job);
        cost.plain_units += job->units;
    }
    for (void *at = json_object_iter(groups); at; at = json_object_iter_next(groups, at)) {
        int64_t units = count_units(json_object_iter_value(at));
        cost.kernel_groups++;
        cost.uncounted_groups += !units;
        cost.units += units;
    }
    return cost;
}
