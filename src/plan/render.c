#include "fawheel/plan/render.h"

#include <inttypes.h>
#include <string.h>

#include "cost.h"
#include "fawheel/base/redact.h"
#include "fawheel/base/units.h"
#include "fawheel/plan/pins.h"
#include "fawheel/term/terminal.h"
#include "grouping.h"
#include "runner.h"

#define PAGE_WIDTH 100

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

/* Appends `heading` and then `text`, broken at spaces and indented by the heading's width. */
static void add_paragraph(fw_text *out, const char *heading, const char *text)
{
    fw_text_add(out, heading);
    fw_text_add_prose(out, text, strlen(heading), PAGE_WIDTH);
}

static void add_group_heading(const fw_job *job, const json_t *pins, fw_text *out)
{
    if (job->backend == FW_BACKEND_TRITON)
        fw_text_add(out, "Triton wheels, which compile nothing\n");
    else
        fw_text_printf(out, "Kernel group %s\n", job->kernel_group);
    FW_AUTO_FREE char *source = fw_redact(job->source);
    add_paragraph(out, "  source   ", source);
    FW_AUTO_FREE char *image =
        job->base_image ? fw_format("%s, built on %s", job->image, job->base_image)
                        : fw_copy(job->image ? job->image : "none: it runs from `fawheel bundle`");
    add_paragraph(out, "  image    ", image);
    if (fw_pins_digest(pins, job))
        add_paragraph(out, "  digest   ", fw_pins_digest(pins, job));
    FW_AUTO_FREE char *archs = fw_strings_join(&job->archs, " ");
    if (*archs)
        add_paragraph(out, "  targets  ", archs);
    FW_AUTO_TEXT fw_text patches = {0};
    for (size_t i = 0; i < json_array_size(job->patches); i++)
        fw_text_printf(&patches, "%s%s", i ? ", " : "",
                       fw_json_string(json_array_get(job->patches, i), "name"));
    if (patches.length)
        add_paragraph(out, "  patches  ", patches.data);
}

static void add_job(const fw_job *job, fw_text *out)
{
    fw_text_printf(out, "    %s", job->id);
    if (job->cells > 1)
        fw_text_printf(out, "  (%zu cells)", job->cells);
    if (job->units)
        fw_text_printf(out, "  %d unit%s", job->units, fw_plural(job->units));
    fw_text_printf(out, "\n      %s\n", job->wheel);
}

/* Maps each set of jobs with one heading to their indexes. */
static json_t *group_for_table(const fw_plan *plan, const json_t *pins)
{
    json_t *groups = json_object();
    for (size_t i = 0; i < plan->jobs.count; i++) {
        FW_AUTO_TEXT fw_text heading = {0};
        add_group_heading(&plan->jobs.items[i], pins, &heading);
        file_under(groups, heading.data, json_integer((json_int_t)i));
    }
    return groups;
}

static void add_group(const fw_plan *plan, const json_t *indexes, fw_text *out)
{
    FW_AUTO_JSON json_t *by_index = json_object();
    for (size_t i = 0; i < json_array_size(indexes); i++) {
        const fw_job *job = job_at(plan, indexes, i);
        FW_AUTO_FREE char *index = fw_redact(job->index ? job->index : "pypi");
        file_under(by_index, index, json_incref(json_array_get(indexes, i)));
    }
    const char *index;
    json_t *members;
    json_object_foreach (by_index, index, members) {
        add_paragraph(out, "  torch    ", index);
        for (size_t i = 0; i < json_array_size(members); i++)
            add_job(job_at(plan, members, i), out);
    }
    fw_text_add(out, "\n");
}

static void add_forecast(const fw_plan *plan, fw_plan_cost cost, fw_text *out)
{
    FW_AUTO_FREE char *time = fw_format(
        "%s %s: %s of CPU time, where plain builds take %s. %s",
        cost.uncounted_groups ? "more than" : "about", fw_duration_label(cost.seconds).text,
        fw_duration_label(cost.cpu_seconds).text, fw_duration_label(cost.plain_cpu_seconds).text,
        cost.learned ? "This follows your earlier builds."
                     : "Your machine may differ, which its first build will show.");
    add_paragraph(out, "  time    ", time);
    FW_AUTO_FREE char *memory = fw_format(
        "up to %s for one compiler; with %s, no core waits for memory",
        fw_size_label(plan->peak).text, fw_size_label(plan->peak * plan->budget.cpus).text);
    add_paragraph(out, "  memory  ", memory);
    fw_text_printf(out, "  disk    about %s, besides images\n", fw_size_label(cost.disk).text);
}

static void add_summary(const fw_plan *plan, fw_text *out)
{
    size_t published = json_array_size(plan->published);
    if (plan->published)
        fw_text_printf(out, "%zu wheel%s published already, and left out.\n", published,
                       published == 1 ? " is" : "s are");
    fw_text_printf(out, "%zu cell%s: %zu job%s, %zu refused.\n", plan->cells,
                   fw_plural(plan->cells), plan->jobs.count, fw_plural(plan->jobs.count),
                   plan->refused.count);
    fw_plan_cost cost = fw_plan_estimate(plan);
    if (!cost.kernel_groups)
        return;
    fw_text_printf(out, "%zu kernel group%s", cost.kernel_groups, fw_plural(cost.kernel_groups));
    if (cost.units)
        fw_text_printf(out, ": %" PRId64 " unit%s to compile with an empty cache", cost.units,
                       fw_plural(cost.units));
    if (cost.plain_units > cost.units)
        fw_text_printf(out, "; plain builds would compile %" PRId64, cost.plain_units);
    fw_text_add(out, ".\n");
    if (cost.uncounted_groups)
        fw_text_printf(out, "The number of units is not known for %zu group%s.\n",
                       cost.uncounted_groups, fw_plural(cost.uncounted_groups));
    fw_text_printf(out, "MAX_JOBS=%d NVCC_THREADS=%d, for a budget of %d CPU%s and %s.\n",
                   plan->parallelism.max_jobs, plan->parallelism.nvcc_threads, plan->budget.cpus,
                   fw_plural((uint64_t)plan->budget.cpus), fw_size_label(plan->budget.memory).text);
    add_forecast(plan, cost, out);
}

void fw_plan_render_table(const fw_plan *plan, const json_t *pins, fw_text *out)
{
    FW_AUTO_JSON json_t *groups = group_for_table(plan, pins);
    const char *heading;
    json_t *indexes;
    json_object_foreach (groups, heading, indexes) {
        fw_text_add(out, heading);
        add_group(plan, indexes, out);
    }
    fw_text_add(out, plan->refused.count ? "Refused\n" : "");
    for (size_t i = 0; i < plan->refused.count; i++) {
        const fw_refusal *refusal = &plan->refused.items[i];
        bool last = i + 1 == plan->refused.count;
        fw_text_printf(out, "  %s\n", refusal->id);
        if (last || !fw_equal(refusal->reason, refusal[1].reason))
            add_paragraph(out, "      ", refusal->reason);
        fw_text_add(out, last ? "\n" : "");
    }
    add_summary(plan, out);
}
