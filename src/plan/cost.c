#include "cost.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "fawheel/base/units.h"

#define EVERY_KERNEL "*"
#define USUAL_WHEEL_SECONDS 60

/* On disk. Further Pythons share the toolkit's libraries with the first. */
#define CUDA_TORCH_BYTES (6 * FW_GIB)
#define ROCM_TORCH_BYTES (16 * FW_GIB)
#define TORCH_ITSELF_BYTES (2 * FW_GIB)
#define TOOLKIT_BYTES (2 * FW_GIB)
#define CACHE_BYTES_PER_TARGET \
    (6 * FW_MIB)                            /* Of a unit: its part of the object, and its steps. \
                                             */
#define WHEEL_BYTES_PER_TARGET (2 * FW_MIB) /* In a wheel and its twin. */

/* The work of a plan, as the driver's resources/costs.py adds it up for the time left. */
typedef struct {
    fw_resources budget;
    double cpu_seconds;
    double by_memory; /* The seconds of steps of which too few fit to keep all cores busy. */
    double longest;   /* One unit's chain of steps. */
} work;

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
    FW_EACH_MEMBER (name, count, parts)
        units += json_integer_value(count);
    return units;
}

/* How many of a step run at a time in the budget's memory. */
static double fitting(const json_t *step, int64_t budget)
{
    double memory = (double)(fw_json_integer(step, "mib") * FW_MIB);
    double held = fw_json_number(step, "held");
    double overlapping = held > 0 && held < 1 ? ((double)budget - memory / 2) / (memory * held) : 0;
    return fmax(fmax(floor((double)budget / memory), overlapping), 1);
}

static void add_kind(work *sum, const json_t *kind, double units, double pace, bool has_gpu_code)
{
    double chain = 0;
    FW_EACH_MEMBER (name, step, json_object_get(kind, "steps")) {
        double each = fw_json_number(step, "seconds") * pace;
        if (has_gpu_code && fw_equal(name, "ptxas"))
            continue;
        double runs = has_gpu_code && fw_equal(name, "cicc") ? 0 : fw_json_number(step, "runs");
        /* Where PTX is derived, the first unit of the kind runs cicc for every target. */
        double seconds = each * (runs * units + fw_json_number(step, "count") - runs);
        int64_t memory = fw_json_integer(step, "mib") * FW_MIB;
        sum->cpu_seconds += seconds;
        if (sum->budget.memory && memory * sum->budget.cpus > sum->budget.memory)
            sum->by_memory += seconds / fitting(step, sum->budget.memory);
        chain += seconds > 0 ? each : 0;
    }
    sum->longest = fmax(sum->longest, chain);
}

static double whole_seconds(const json_t *kind)
{
    return fw_json_number(json_object_get(json_object_get(kind, "steps"), "whole"), "seconds");
}

static double plain_unit_seconds(const json_t *costs)
{
    double seconds = 0;
    FW_EACH_ITEM (kind, costs)
        seconds += fw_json_number(kind, "plain_share") * whole_seconds(kind);
    return seconds;
}

/* Each further torch of a kernel group compiles one unit again, the cheapest. */
static double comparison_seconds(const fw_job *job)
{
    double least = 0;
    FW_EACH_ITEM (kind, job->costs) {
        double seconds = whole_seconds(kind);
        least =
            fw_json_number(kind, "share") > 0 && (least <= 0 || seconds < least) ? seconds : least;
    }
    return job->ptx_group ? least : 0;
}

/* Adds `name` to the set. Takes it over. */
static bool is_new(json_t *seen, char *name)
{
    bool was_absent = !json_object_get(seen, name);
    json_object_set_new(seen, name, json_true());
    free(name);
    return was_absent;
}

static double pace_of(const fw_plan *plan, const fw_job *job, bool *learned)
{
    FW_AUTO_FREE char *name = fw_job_pace_name(job);
    double pace = fw_json_number(plan->paces, name);
    *learned |= pace > 0;
    return pace > 0 ? pace : 1;
}

static double wheel_seconds(const fw_job *job)
{
    const json_t *known = json_object_get(job->project->kernels, "wheel_seconds");
    double seconds = fw_json_number(known, fw_backend_name(job->backend));
    return seconds > 0 ? seconds : USUAL_WHEEL_SECONDS;
}

/* The bytes of what no job in `seen` has installed. */
static int64_t package_bytes(const fw_job *job, json_t *seen)
{
    bool is_cuda = job->backend == FW_BACKEND_CUDA;
    const struct {
        bool by_torch, by_python;
        int64_t bytes;
    } parts[] = {
        {false, false, is_cuda ? TOOLKIT_BYTES : 0},
        {true, false, is_cuda ? CUDA_TORCH_BYTES - TORCH_ITSELF_BYTES : 0},
        {true, true, is_cuda ? TORCH_ITSELF_BYTES : ROCM_TORCH_BYTES},
    };
    int64_t bytes = 0;
    for (size_t i = 0; i < FW_COUNT(parts); i++) {
        char *name =
            fw_format("%s %s %s %s", job->platform, job->toolkit,
                      parts[i].by_torch ? job->torch : "", parts[i].by_python ? job->python : "");
        bytes += is_new(seen, name) ? parts[i].bytes : 0;
    }
    return bytes;
}

fw_plan_cost fw_plan_estimate(const fw_plan *plan)
{
    fw_plan_cost cost = {0};
    work sum = {.budget = plan->budget};
    FW_AUTO_JSON json_t *groups = json_object();
    FW_AUTO_JSON json_t *seen = json_object();
    FW_EACH (job, plan->jobs) {
        double pace = pace_of(plan, job, &cost.learned);
        sum.cpu_seconds += wheel_seconds(job) * pace;
        cost.plain_cpu_seconds +=
            (wheel_seconds(job) + job->units * plain_unit_seconds(job->costs)) * pace;
        cost.plain_units += job->units;
        cost.disk += package_bytes(job, seen) +
                     (int64_t)job->archs.count * job->units * WHEEL_BYTES_PER_TARGET;
        if (job->backend == FW_BACKEND_TRITON)
            continue;
        bool has_new_torch = is_new(seen, fw_format("%s %s", job->kernel_group, job->torch));
        if (!json_object_get(groups, job->kernel_group))
            json_object_set_new(groups, job->kernel_group, json_object());
        else if (has_new_torch)
            sum.cpu_seconds += comparison_seconds(job) * pace;
        add_parts(json_object_get(groups, job->kernel_group), job);
    }
    FW_EACH (job, plan->jobs) {
        json_t *parts = json_object_get(groups, job->kernel_group);
        if (!parts)
            continue;
        int64_t units = count_units(parts);
        json_object_del(groups, job->kernel_group);
        cost.kernel_groups++;
        cost.uncounted_groups += !units;
        cost.units += units;
        cost.disk += (int64_t)job->archs.count * units * CACHE_BYTES_PER_TARGET;
        bool has_gpu_code = job->ptx_group && !is_new(seen, fw_format("%" PRIx64, job->ptx_group));
        FW_EACH_ITEM (kind, job->costs) {
            double share = fw_json_number(kind, "share");
            if (units && share > 0)
                add_kind(&sum, kind, share * (double)units, pace_of(plan, job, &cost.learned),
                         has_gpu_code);
        }
    }
    cost.cpu_seconds = sum.cpu_seconds;
    cost.seconds =
        fmax(sum.cpu_seconds / fmax(plan->budget.cpus, 1), fmax(sum.by_memory, sum.longest));
    return cost;
}
