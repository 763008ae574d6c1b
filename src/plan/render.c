#include "fawheel/plan/render.h"

#include "cost.h"
#include "fawheel/base/redact.h"
#include "fawheel/plan/pins.h"
#include "runner.h"

static json_t *public_text(const char *text)
{
    FW_AUTO_FREE char *shown = text ? fw_redact(text) : NULL;
    return fw_json_text(shown);
}

static json_t *job_entry(const fw_job *job, const json_t *pins)
{
    json_t *entry = fw_job_document(job);
    FW_AUTO_JSON json_t *index = json_incref(json_object_get(entry, "torch_index"));
    json_object_set_new(entry, "env", fw_redact_json(json_object_get(entry, "env")));
    json_object_set_new(entry, "patches", fw_redact_json(job->patches));
    json_object_update_new(
        entry, json_pack("{so ss sI ss so ss ss? ss? ss? sO so so ss si}", "torch_index",
                         public_text(job->index ? job->index : "pypi"), "torch_index_kind",
                         fw_json_string(index, "kind"), "cells", (json_int_t)job->cells, "section",
                         job->section, "source", public_text(job->source), "ref", job->ref, "image",
                         job->image, "base_image", job->base_image, "image_digest",
                         fw_pins_digest(pins, job), "runner", job->runner, "runner_labels",
                         fw_runner_labels(job), "timeout",
                         job->timeout ? json_integer(job->timeout) : json_null(), "kernel_group",
                         job->kernel_group, "units", job->units));
    return entry;
}

json_t *fw_plan_document(const fw_plan *plan, const json_t *pins)
{
    json_t *jobs = json_array();
    FW_EACH (job, plan->jobs)
        json_array_append_new(jobs, job_entry(job, pins));
    json_t *refused = json_array();
    FW_EACH (refusal, plan->refused)
        json_array_append_new(refused, json_pack("{ssso}", "id", refusal->id, "reason",
                                                 fw_json_text(refusal->reason)));
    fw_plan_cost cost = fw_plan_estimate(plan);
    json_t *forecast =
        json_pack("{sI sI sI sI sI sI sb}", "seconds", (json_int_t)cost.seconds, "cpu_seconds",
                  (json_int_t)cost.cpu_seconds, "plain_cpu_seconds",
                  (json_int_t)cost.plain_cpu_seconds, "step_memory", (json_int_t)plan->peak,
                  "all_cores_memory", (json_int_t)plan->peak * plan->budget.cpus, "disk",
                  (json_int_t)cost.disk, "learned", cost.learned);
    json_t *published = plan->published ? json_incref(plan->published) : json_array();
    return json_pack("{si sI so so so so so s{si sI si si} s{sI sI sI sI} so}", "schema", 1,
                     "cells", (json_int_t)plan->cells, "jobs", jobs, "refused", refused,
                     "published", published, "warnings", fw_json_strings(&plan->warnings),
                     "notices", fw_json_strings(&plan->notices), "budget", "cpus",
                     plan->budget.cpus, "memory", (json_int_t)plan->budget.memory, "max_jobs",
                     plan->parallelism.max_jobs, "nvcc_threads", plan->parallelism.nvcc_threads,
                     "cost", "kernel_groups", (json_int_t)cost.kernel_groups, "uncounted_groups",
                     (json_int_t)cost.uncounted_groups, "units", (json_int_t)cost.units,
                     "plain_units", (json_int_t)cost.plain_units, "forecast", forecast);
}
