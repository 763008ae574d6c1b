#include "summary.h"

#include <stdio.h>
#include <stdlib.h>

#include "fawheel/protocol/record.h"
#include "fawheel/term/table.h"

#define MOST_REASONS 6

static const struct {
    const char *name; /* In JSON. */
    const char *words;
    fw_style style;
} states[] = {
    [FW_JOB_WAITING] = {"not_started", "not started", FW_STYLE_DIM},
    [FW_JOB_BUILT] = {"built", "built", FW_STYLE_GREEN},
    [FW_JOB_COMPILED] = {"compiled", "compiled", FW_STYLE_GREEN},
    [FW_JOB_PRESENT] = {"present", "present", FW_STYLE_GREEN},
    [FW_JOB_PUBLISHED] = {"published", "published", FW_STYLE_GREEN},
    [FW_JOB_ELSEWHERE] = {"elsewhere", "not here", FW_STYLE_YELLOW},
    [FW_JOB_FAILED] = {"failed", "failed", FW_STYLE_RED},
    [FW_JOB_STOPPED] = {"stopped", "stopped", FW_STYLE_YELLOW},
};

/* What this run did, which a record from an earlier run does not tell. */
static fw_record_report report_of(const fw_outcome *outcome)
{
    return fw_record_read_report(outcome->state != FW_JOB_PRESENT ? outcome->record : NULL);
}

fw_summary_cells fw_summary_row(const fw_outcome *outcome)
{
    fw_summary_cells cells = {
        .style = states[outcome->state].style, .cached = {"-"}, .time = {"-"}};
    if (outcome->difference) {
        cells.result = fw_format("in %s, built differently", outcome->release_tag);
        cells.style = FW_STYLE_YELLOW;
    } else if (outcome->release_tag) {
        cells.result = fw_format("in %s", outcome->release_tag);
    } else if (outcome->record && outcome->error.kind) {
        cells.result = fw_copy("not uploaded");
        cells.style = FW_STYLE_RED;
    } else {
        cells.result = fw_copy(states[outcome->state].words);
    }
    fw_record_report report = report_of(outcome);
    if (report.has_kernels)
        snprintf(cells.cached.text, sizeof cells.cached.text, "%d/%d", report.hits, report.kernels);
    if (outcome->seconds > 0)
        cells.time = fw_duration_label(outcome->seconds);
    return cells;
}

static void add_row(fw_table *table, const fw_outcome *outcome)
{
    FW_AUTO_FREE char *title = fw_outcome_title(outcome);
    fw_summary_cells cells = fw_summary_row(outcome);
    fw_table_add(table, FW_STYLE_PLAIN, "%s", title);
    fw_table_add(table, cells.style, "%s", cells.result);
    fw_table_add(table, report_of(outcome).has_kernels ? FW_STYLE_PLAIN : FW_STYLE_DIM, "%s",
                 cells.cached.text);
    fw_table_add(table, FW_STYLE_PLAIN, "%s", cells.time.text);
    free(cells.result);
}

static void add_table(const fw_plan *plan, const fw_outcomes *outcomes, const fw_terminal *terminal,
                      fw_text *text)
{
    static const char *const headings[] = {"JOB", "RESULT", "CACHED", "TIME"};
    FW_AUTO_TABLE fw_table table = {.alignment = "llrr"};
    for (size_t i = 0; i < FW_COUNT(headings); i++)
        fw_table_add(&table, FW_STYLE_BOLD, "%s", headings[i]);
    FW_EACH (shard, outcomes->shards)
        add_row(&table, shard);
    FW_EACH (outcome, *outcomes)
        add_row(&table, outcome);
    FW_EACH (refusal, plan->refused) {
        fw_table_add(&table, FW_STYLE_PLAIN, "%s", refusal->id);
        fw_table_add(&table, FW_STYLE_RED, "refused");
        fw_table_add(&table, FW_STYLE_DIM, "-");
        fw_table_add(&table, FW_STYLE_DIM, "-");
    }
    fw_table_render(&table, terminal, text);
}

static void add_wheels(const fw_outcome *outcome, const char *out, fw_text *lines)
{
    fw_recorded_wheel wheel;
    for (size_t index = 0; fw_record_wheel(outcome->record, index, &wheel); index++) {
        const json_t *upload = json_array_get(outcome->uploads, index);
        const char *url = fw_json_string(upload, "url");
        fw_text_printf(lines, "%s/%s (%s)\n", out, wheel.name, fw_size_label(wheel.size).text);
        if (upload)
            fw_text_printf(lines, "  %s: %s\n", url ? fw_json_string(upload, "outcome") : "dry run",
                           url ? url : "it would be uploaded");
    }
    const char *twin_error = fw_record_read_report(outcome->record).twin_error;
    if (twin_error)
        fw_text_printf(lines, "  no manylinux twin: %s\n", twin_error);
    if (outcome->record && outcome->job->backend == FW_BACKEND_TRITON)
        fw_text_printf(lines, "  works only with %s=TRUE at run time\n",
                       outcome->job->project->variables.triton);
}

typedef struct {
    int64_t hits;
    int64_t compiled;
    json_t *misses; /* The number of units for each reason. */
    json_t *uncached;
} kernel_totals;

static void count_reasons(json_t *by_unit, json_t *counts)
{
    FW_EACH_MEMBER (name, value, by_unit) {
        const char *reason = json_is_string(value) ? json_string_value(value) : "unknown";
        json_object_set_new(counts, reason, json_integer(fw_json_integer(counts, reason) + 1));
    }
}

static void count_kernels(const fw_outcome *outcome, kernel_totals *totals)
{
    fw_record_report report = report_of(outcome);
    totals->compiled += report.kernels - report.hits;
    count_reasons(report.misses, totals->misses);
    count_reasons(report.uncached, totals->uncached);
}

static void add_reasons(json_t *counts, const char *qualifier, fw_text *lines)
{
    size_t shown = 0;
    FW_EACH_MEMBER (name, value, counts)
        if (shown++ < MOST_REASONS)
            fw_text_printf(lines, "  %d%s: %s\n", (int)json_integer_value(value), qualifier, name);
    if (shown > MOST_REASONS)
        fw_text_add(lines, "  and for other reasons, which the logs give\n");
}

static void add_misses(const fw_outcomes *outcomes, fw_text *lines)
{
    FW_AUTO_JSON json_t *misses = json_object();
    FW_AUTO_JSON json_t *uncached = json_object();
    kernel_totals totals = {.misses = misses, .uncached = uncached};
    FW_EACH (shard, outcomes->shards)
        count_kernels(shard, &totals);
    FW_EACH (outcome, *outcomes) {
        totals.hits += report_of(outcome).hits;
        count_kernels(outcome, &totals);
    }
    if (totals.hits || totals.compiled || json_object_size(uncached))
        fw_text_printf(lines, "Kernels: %d from the cache, %d compiled\n", (int)totals.hits,
                       (int)totals.compiled);
    add_reasons(misses, "", lines);
    add_reasons(uncached, " uncached", lines);
}

static void add_paragraph(fw_text *text, const fw_terminal *terminal, fw_text *lines)
{
    if (lines->length) {
        fw_text_add(text, "\n");
        fw_text_add_styled(text, terminal, FW_STYLE_PLAIN, lines->data);
    }
    fw_text_clear(lines);
}

static void add_heading(fw_text *text, const fw_terminal *terminal, const char *id)
{
    fw_text_add(text, "\n");
    fw_text_add_styled(text, terminal, FW_STYLE_RED, id);
}

/* Jobs that failed before they began, for one reason, share a paragraph. */
static bool fails_alike(const fw_outcome *a, const fw_outcome *b)
{
    return !a->log_path && !b->log_path && fw_equal(a->error.message, b->error.message) &&
           fw_equal(a->error.hint, b->error.hint);
}

static void add_failures(const fw_outcome *outcomes, size_t count, const fw_terminal *terminal,
                         fw_text *text)
{
    for (size_t i = 0; i < count; i++) {
        const fw_outcome *outcome = &outcomes[i];
        if (!outcome->error.kind)
            continue;
        FW_AUTO_FREE char *title = fw_outcome_title(outcome);
        add_heading(text, terminal, title);
        if (i + 1 < count && fails_alike(outcome, outcome + 1))
            continue;
        FW_AUTO_TEXT fw_text lines = {0};
        fw_text_printf(&lines, "  %s\n", outcome->error.message);
        FW_EACH (line, outcome->excerpt)
            fw_text_printf(&lines, "  | %s\n", *line);
        if (outcome->error.hint)
            fw_text_printf(&lines, "  hint: %s\n", outcome->error.hint);
        if (outcome->log_path)
            fw_text_printf(&lines, "  log: %s\n", outcome->log_path);
        if (outcome->shell)
            fw_text_printf(&lines, "  shell: %s\n", outcome->shell);
        add_paragraph(text, terminal, &lines);
    }
}

void fw_summary_render(const fw_plan *plan, const fw_outcomes *outcomes, const char *out,
                       const fw_terminal *terminal, fw_text *text)
{
    if (!outcomes->count && !plan->refused.count) {
        fw_text_add(text, "Nothing to build.\n");
        return;
    }
    add_table(plan, outcomes, terminal, text);
    FW_AUTO_TEXT fw_text lines = {0};
    add_misses(outcomes, &lines);
    add_paragraph(text, terminal, &lines);
    FW_EACH (outcome, *outcomes)
        add_wheels(outcome, out, &lines);
    add_paragraph(text, terminal, &lines);
    FW_EACH (refusal, plan->refused) {
        add_heading(text, terminal, refusal->id);
        fw_text_printf(&lines, "  %s\n", refusal->reason);
        add_paragraph(text, terminal, &lines);
    }
    add_failures(outcomes->shards.items, outcomes->shards.count, terminal, text);
    add_failures(outcomes->items, outcomes->count, terminal, text);
}

static json_t *describe(const fw_outcome *outcome)
{
    json_t *error = NULL;
    if (outcome->error.kind)
        error = json_pack("{sosososo}", "shell", fw_json_text(outcome->shell), "message",
                          fw_json_text(outcome->error.message), "hint",
                          fw_json_text(outcome->error.hint), "excerpt",
                          fw_json_strings(&outcome->excerpt));
    return json_pack("{sssssssfsosososs?sO?soso?}", "id", outcome->job->id, "wheel",
                     outcome->job->wheel, "status", states[outcome->state].name, "seconds",
                     outcome->seconds, "engine", fw_json_text(outcome->engine), "log",
                     fw_json_text(outcome->log_path), "release", fw_json_text(outcome->release_tag),
                     "difference", outcome->difference, "record", outcome->record, "uploads",
                     outcome->uploads ? json_incref(outcome->uploads) : json_array(), "error",
                     error);
}

void fw_summary_describe(const fw_plan *plan, const fw_outcomes *outcomes, json_t *document)
{
    json_t *jobs = json_array();
    json_t *refused = json_array();
    FW_EACH (outcome, *outcomes)
        json_array_append_new(jobs, describe(outcome));
    FW_EACH (refusal, plan->refused)
        json_array_append_new(refused, json_pack("{ssso}", "id", refusal->id, "reason",
                                                 fw_json_text(refusal->reason)));
    json_t *shards = json_array();
    FW_EACH (shard, outcomes->shards) {
        json_t *entry = describe(shard);
        json_object_update_new(entry,
                               json_pack("{sssisi}", "kernel_group", shard->job->kernel_group,
                                         "shard", shard->shard.number, "of", shard->shard.total));
        json_array_append_new(shards, entry);
    }
    json_object_set_new(document, "jobs", jobs);
    json_object_set_new(document, "shards", shards);
    json_object_set_new(document, "refused", refused);
}

bool fw_summary_verdict(const fw_plan *plan, const fw_outcomes *outcomes, bool dry_run,
                        fw_error *err)
{
    size_t lacking = plan->refused.count;
    fw_error_kind kind = FW_ERROR_FAILED;
    FW_EACH (outcome, *outcomes) {
        lacking += outcome->error.kind || outcome->state == FW_JOB_FAILED ||
                   outcome->state == FW_JOB_STOPPED ||
                   (outcome->state == FW_JOB_WAITING && !dry_run);
        if (outcome->error.kind == FW_ERROR_UNREACHABLE)
            kind = FW_ERROR_UNREACHABLE;
    }
    size_t total = outcomes->count + plan->refused.count;
    if (!lacking)
        return !outcomes->release_error.kind || fw_error_copy(err, &outcomes->release_error);
    fw_fail(err, kind, "%zu of %zu job%s did not succeed", lacking, total, fw_plural(total));
    if (outcomes->out_of_time) {
        fw_error_wrap(err, "the time budget ran out");
        fw_error_hint(err, "run the command again; finished kernels and wheels are kept");
    }
    return false;
}
