/* A plan for people. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cost.h"
#include "fawheel/base/redact.h"
#include "fawheel/base/units.h"
#include "fawheel/plan/pins.h"
#include "fawheel/plan/render.h"
#include "fawheel/term/terminal.h"
#include "grouping.h"

#define MOST_REASONS 5

/* A text that is being written, and how wide its paragraphs may be. */
typedef struct {
    fw_text *text;
    size_t width;
} page;

/* Appends `heading` and then `text`, broken at spaces and indented by the heading's width. */
static void add_paragraph(page out, const char *heading, const char *text)
{
    fw_text_add(out.text, heading);
    fw_text_add_prose(out.text, text, strlen(heading), out.width);
}

static const char *toolkit_of(const fw_job *job)
{
    return job->toolkit;
}
static const char *torch_of(const fw_job *job)
{
    return job->torch;
}
static const char *python_of(const fw_job *job)
{
    return job->python;
}

static void add_axis(const fw_plan *plan, const json_t *indexes, const char *name,
                     const char *(*value_of)(const fw_job *), fw_text *line)
{
    FW_AUTO_STRINGS fw_strings values = {0};
    for (size_t i = 0; i < json_array_size(indexes); i++) {
        const char *value = value_of(job_at(plan, indexes, i));
        if (!fw_strings_contain(&values, value))
            fw_strings_add(&values, value);
    }
    fw_strings_sort_naturally(&values);
    FW_AUTO_FREE char *list = fw_strings_join(&values, ", ");
    fw_text_printf(line, "%s%s %s", line->length ? "; " : "", name, list);
}

static char *title_of(const fw_job *job)
{
    static const char *const backends[] = {
        [FW_BACKEND_CUDA] = "", [FW_BACKEND_CK] = ", CK", [FW_BACKEND_TRITON] = ", Triton"};
    FW_AUTO_FREE char *name = fw_copy_n(job->wheel, strcspn(job->wheel, "-"));
    FW_AUTO_FREE char *commit = !job->is_of_commit ? fw_copy("") : fw_format(" at %.7s", job->ref);
    return fw_format("%s %s%s on %s%s", name, job->version, commit, job->platform,
                     job->project->variables.triton ? backends[job->backend] : "");
}

/* The versions that these jobs are for. They have one title. */
static void add_versions(const fw_plan *plan, const json_t *indexes, page out)
{
    const fw_job *first = job_at(plan, indexes, 0);
    FW_AUTO_FREE char *title = title_of(first);
    FW_AUTO_TEXT fw_text line = {0};
    add_axis(plan, indexes, first->backend == FW_BACKEND_CUDA ? "CUDA" : "ROCm", toolkit_of, &line);
    add_axis(plan, indexes, "torch", torch_of, &line);
    add_axis(plan, indexes, "Python", python_of, &line);
    fw_text_printf(out.text, "%s: %zu job%s\n", title, json_array_size(indexes),
                   fw_plural(json_array_size(indexes)));
    add_paragraph(out, "  for      ", line.data);
}

static void add_settings(const fw_job *job, const json_t *pins, page out)
{
    if (job->backend == FW_BACKEND_TRITON)
        fw_text_add(out.text, "  kernels  none: Triton compiles them at run time\n");
    else
        fw_text_printf(out.text, "  kernels  %s\n", job->kernel_group);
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

static void add_job(const fw_job *job, page out)
{
    fw_text_printf(out.text, "    %s", job->id);
    if (job->cells > 1)
        fw_text_printf(out.text, "  (%zu cells)", job->cells);
    if (job->units)
        fw_text_printf(out.text, "  %d unit%s", job->units, fw_plural(job->units));
    fw_text_printf(out.text, "\n      %s\n", job->wheel);
}

/* The indexes of the jobs that have one title, and with `by_settings` the same settings too. */
static json_t *group_jobs(const fw_plan *plan, const json_t *pins, bool by_settings)
{
    json_t *groups = json_object();
    for (size_t i = 0; i < plan->jobs.count; i++) {
        FW_AUTO_TEXT fw_text heading = {0};
        FW_AUTO_FREE char *title = title_of(&plan->jobs.items[i]);
        fw_text_add(&heading, title);
        if (by_settings)
            add_settings(&plan->jobs.items[i], pins, (page){&heading, SIZE_MAX});
        file_under(groups, heading.data, json_integer((json_int_t)i));
    }
    return groups;
}

static void add_group(const fw_plan *plan, const json_t *indexes, page out)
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
    fw_text_add(out.text, "\n");
}

static void add_forecast(const fw_plan *plan, fw_plan_cost cost, page out)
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
    fw_text_printf(out.text, "  disk    about %s, besides images\n", fw_size_label(cost.disk).text);
}

static void add_totals(const fw_plan *plan, page out)
{
    size_t published = json_array_size(plan->published);
    if (plan->published)
        fw_text_printf(out.text, "%zu wheel%s published already, and left out.\n", published,
                       published == 1 ? " is" : "s are");
    fw_text_printf(out.text, "%zu cell%s: %zu job%s, %zu refused.\n", plan->cells,
                   fw_plural(plan->cells), plan->jobs.count, fw_plural(plan->jobs.count),
                   plan->refused.count);
    fw_plan_cost cost = fw_plan_estimate(plan);
    if (!cost.kernel_groups)
        return;
    fw_text_printf(out.text, "%zu kernel group%s", cost.kernel_groups,
                   fw_plural(cost.kernel_groups));
    if (cost.units)
        fw_text_printf(out.text, ": %" PRId64 " unit%s to compile with an empty cache", cost.units,
                       fw_plural(cost.units));
    if (cost.plain_units > cost.units)
        fw_text_printf(out.text, "; plain builds would compile %" PRId64, cost.plain_units);
    fw_text_add(out.text, ".\n");
    if (cost.uncounted_groups)
        fw_text_printf(out.text, "The number of units is not known for %zu group%s.\n",
                       cost.uncounted_groups, fw_plural(cost.uncounted_groups));
    fw_text_printf(out.text, "MAX_JOBS=%d NVCC_THREADS=%d, for a budget of %d CPU%s and %s.\n",
                   plan->parallelism.max_jobs, plan->parallelism.nvcc_threads, plan->budget.cpus,
                   fw_plural((uint64_t)plan->budget.cpus), fw_size_label(plan->budget.memory).text);
    add_forecast(plan, cost, out);
}

void fw_plan_render_summary(const fw_plan *plan, size_t width, fw_text *text)
{
    page out = {text, width};
    FW_AUTO_JSON json_t *groups = group_jobs(plan, NULL, false);
    FW_EACH_MEMBER (title, indexes, groups)
        add_versions(plan, indexes, out);
    FW_AUTO_JSON json_t *reasons = json_object();
    FW_EACH (refusal, plan->refused)
        file_under(reasons, refusal->reason, json_null());
    size_t shown = 0;
    fw_text_add(text, plan->refused.count ? "Refused\n" : "");
    FW_EACH_MEMBER (reason, cells, reasons) {
        FW_AUTO_FREE char *count = fw_format("  %4zu  ", json_array_size(cells));
        if (shown++ < MOST_REASONS)
            add_paragraph(out, count, reason);
    }
    if (shown > MOST_REASONS)
        fw_text_printf(text, "        and others, for %zu more reason%s\n", shown - MOST_REASONS,
                       fw_plural(shown - MOST_REASONS));
    fw_text_add(text, "\n");
    add_totals(plan, out);
}

void fw_plan_render_table(const fw_plan *plan, const json_t *pins, size_t width, fw_text *text)
{
    page out = {text, width};
    FW_AUTO_JSON json_t *groups = group_jobs(plan, pins, true);
    FW_EACH_MEMBER (heading, indexes, groups) {
        add_versions(plan, indexes, out);
        add_settings(job_at(plan, indexes, 0), pins, out);
        add_group(plan, indexes, out);
    }
    fw_text_add(out.text, plan->refused.count ? "Refused\n" : "");
    for (size_t i = 0; i < plan->refused.count; i++) {
        const fw_refusal *refusal = &plan->refused.items[i];
        bool last = i + 1 == plan->refused.count;
        fw_text_printf(out.text, "  %s\n", refusal->id);
        if (last || !fw_equal(refusal->reason, refusal[1].reason))
            add_paragraph(out, "      ", refusal->reason);
        fw_text_add(out.text, last ? "\n" : "");
    }
    add_totals(plan, out);
}
