#include "fawheel/plan/step_costs.h"

#include <math.h>

#include "fawheel/base/units.h"

/* For a unit of which nothing is known, and for the steps that torch's headers dominate. */
enum {
    USUAL_SECONDS = 40,
    USUAL_MIB = 3482,
    USUAL_PTXAS_SECONDS = 8,
    USUAL_PTXAS_MIB = 600,
    USUAL_HOST_SECONDS = 6,
    HEADERS_SECONDS = 30, /* Of cicc, whatever the target and whatever is disabled. */
    CUDAFE_SECONDS = 7,
    BINDING_SECONDS = 27,
    PREPROCESS_MIB = 256,
    HOST_MIB = 900,
    BINDING_MIB = 1500,
    OPTIMIZER_LEAST_MIB = 1536,
};

/* cicc holds its peak only in its front end; see the driver's resources/cicc_memory.py. */
#define OPTIMIZER_MEMORY_SHARE 0.5
#define FRONT_END_SHARE_OF_HEADERS 0.75
#define FRONT_END_SHARE_OF_CODE 0.2

typedef struct {
    int count;
    int runs;        /* Of cicc: the others are expected to take their PTX from a lower one. */
    double sum;      /* Of their shares of a kind's time, */
    double runs_sum; /* and of those that run. */
} targets;

static double share_of(const json_t *percents, const char *name)
{
    return json_object_get(percents, name) ? fw_json_number(percents, name) / 100 : 1;
}

static double number_or(const json_t *object, const char *key, double otherwise)
{
    return fw_json_number(object, key) > 0 ? fw_json_number(object, key) : otherwise;
}

static targets count_targets(fw_cost_basis basis)
{
    const json_t *kernels = basis.project->kernels;
    const json_t *lower =
        fw_json_flag(kernels, "sampling") ? json_object_get(kernels, "ptx_of") : NULL;
    targets found = {0};
    FW_EACH (target, *basis.targets) {
        double share = share_of(json_object_get(kernels, "percent_for"), *target);
        const char *source = fw_json_string(lower, *target);
        bool runs = !source || !fw_strings_contain(basis.targets, source);
        found.count++;
        found.runs += runs;
        found.sum += share;
        found.runs_sum += runs * share;
    }
    return found.count ? found : (targets){1, 1, 1, 1};
}

/* Of its seconds, `fixed` are the same for all units of a kind, and `varying` are not. */
static void add_step(json_t *steps, const char *name, double fixed, double varying, double mib,
                     int count, int runs)
{
    json_object_set_new(steps, name,
                        json_pack("{sfsfsIsisi}", "seconds", round((fixed + varying) * 4) / 4,
                                  "fixed", fixed, "mib", (json_int_t)mib, "count", count, "runs",
                                  runs));
}

/* The share of its peak that cicc holds on average. */
static double held_by_cicc(double headers, double code, double mib)
{
    double front_end =
        (headers * FRONT_END_SHARE_OF_HEADERS + code * FRONT_END_SHARE_OF_CODE) / (headers + code);
    double later = fmin(fmax(OPTIMIZER_MEMORY_SHARE, OPTIMIZER_LEAST_MIB / mib), 1);
    return round((front_end + (1 - front_end) * later) * 64) / 64;
}

/* `kind` is an entry of the project's costs, or NULL. `kept` is the share of its GPU code that is
 * not disabled. */
static json_t *steps_of(const json_t *kind, fw_cost_basis basis, targets on, double kept)
{
    bool is_cuda = basis.backend == FW_BACKEND_CUDA;
    double headers = fmin(number_or(kind, "seconds", USUAL_SECONDS), HEADERS_SECONDS);
    double code = (number_or(kind, "seconds", USUAL_SECONDS) - headers) * kept;
    double ptxas = is_cuda ? number_or(kind, "ptxas", USUAL_PTXAS_SECONDS) * kept : 0;
    double mib = number_or(kind, "mib", USUAL_MIB);
    double ptxas_mib = is_cuda ? number_or(kind, "ptxas_mib", USUAL_PTXAS_MIB) : 0;
    double host = number_or(kind, "host", USUAL_HOST_SECONDS);

    json_t *steps = json_object();
    add_step(steps, "preprocess", on.count + 1, 0, PREPROCESS_MIB, 1, 1);
    if (is_cuda) {
        add_step(steps, "cudafe++", CUDAFE_SECONDS, 0, HOST_MIB, 1, 1);
        double each = code * on.runs_sum / on.runs;
        add_step(steps, "cicc", headers, each, mib, on.count, on.runs);
        json_object_set_new(json_object_get(steps, "cicc"), "held",
                            json_real(held_by_cicc(headers, each, mib)));
        add_step(steps, "ptxas", 0, ptxas, ptxas_mib, on.count, on.count);
    } else {
        add_step(steps, "device", headers, code, mib, on.count, on.count);
    }
    add_step(steps, "host", host, 0, is_cuda ? HOST_MIB : mib, 1, 1);
    add_step(steps, "binding", BINDING_SECONDS, 0, BINDING_MIB, 0, 0);
    if (basis.whole)
        json_object_clear(steps);
    double fixed = headers * on.count + host + (is_cuda ? on.count + 1 + CUDAFE_SECONDS : 0);
    add_step(steps, "whole", fixed, code * on.sum + ptxas * on.count, fmax(mib, ptxas_mib),
             basis.whole, basis.whole);
    return steps;
}

json_t *fw_step_costs(fw_cost_basis basis)
{
    const json_t *kernels = basis.project->kernels;
    targets on = count_targets(basis);
    double kept = 1;
    FW_EACH (feature, *basis.disabled)
        kept *= share_of(json_object_get(kernels, "percent_without"), *feature);

    json_t *costs = json_array();
    double counted = 0;
    FW_EACH_ITEM (kind, json_object_get(kernels, "costs")) {
        const char *backend = fw_json_string(kind, "backend");
        const char *part = fw_json_string(kind, "part");
        if (backend && !fw_equal(backend, fw_backend_name(basis.backend)))
            continue;
        double share = fw_json_number(kind, "per_mille") / 1000;
        double plain = json_object_get(kind, "plain_per_mille")
                           ? fw_json_number(kind, "plain_per_mille") / 1000
                           : share;
        counted += share;
        const char *feature = fw_json_string(kind, "feature");
        if (feature && fw_strings_contain(basis.disabled, feature))
            share = plain = 0;
        json_array_append_new(costs, json_pack("{sssfsfso}", "part", part ? part : "", "share",
                                               share, "plain_share", plain, "steps",
                                               steps_of(kind, basis, on, kept)));
    }
    double rest = counted > 0 ? 0 : 1;
    json_array_append_new(costs, json_pack("{sssfsfso}", "part", "", "share", rest, "plain_share",
                                           rest, "steps", steps_of(NULL, basis, on, kept)));
    return costs;
}

int64_t fw_step_costs_peak(const json_t *costs)
{
    int64_t mib = 0;
    FW_EACH_ITEM (kind, costs) {
        int64_t own =
            fw_json_integer(json_object_get(json_object_get(kind, "steps"), "whole"), "mib");
        mib = fw_json_number(kind, "share") > 0 && own > mib ? own : mib;
    }
    return (mib > BINDING_MIB ? mib : BINDING_MIB) * FW_MIB;
}

int64_t fw_usual_peak(void)
{
    const fw_strings none = {0};
    FW_AUTO_JSON json_t *costs =
        fw_step_costs((fw_cost_basis){fw_project_default(), FW_BACKEND_CUDA, &none, &none, false});
    return fw_step_costs_peak(costs);
}
