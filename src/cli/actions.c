#include "actions.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "fawheel/base/files.h"
#include "fawheel/base/markup.h"
#include "fawheel/base/sha256.h"
#include "summary.h"

#define LOG_TAIL (256 << 10)
#define LONGEST_SUMMARY 900000 /* The runner drops one of more than 1 MiB. */

static bool in_actions(void)
{
    return fw_equal(fw_getenv("GITHUB_ACTIONS"), "true");
}

static void add_escaped(fw_text *out, const char *text, const char *special)
{
    for (const char *c = text; *c; c++) {
        if (strchr(special, *c))
            fw_text_printf(out, "%%%02X", *c);
        else
            fw_text_add_n(out, c, 1);
    }
}

static void annotate(const char *level, const char *title, const char *message, const char *hint)
{
    FW_AUTO_FREE char *whole =
        fw_format("%s%s%s", message, hint ? "\nhint: " : "", hint ? hint : "");
    FW_AUTO_TEXT fw_text line = {0};
    add_escaped(&line, title, "%\r\n:,");
    fw_text_add(&line, "::");
    add_escaped(&line, whole, "%\r\n");
    fprintf(stderr, "::%s title=%s\n", level, line.data);
}

/* A log cannot hold its own hash, so none of its lines can act as a command. */
static void fold_log(const fw_outcome *outcome)
{
    FW_AUTO(fw_close_fd)
    int fd = outcome->log_path ? open(outcome->log_path, O_RDONLY | O_CLOEXEC) : -1;
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    FW_AUTO_FREE char *tail = fw_alloc(LOG_TAIL + 1);
    if (size <= 0 || pread(fd, tail, LOG_TAIL, size > LOG_TAIL ? size - LOG_TAIL : 0) <= 0)
        return;
    FW_AUTO_TEXT fw_text text = {0};
    fw_text_add_printable(&text, tail, true);
    fw_digest token = fw_sha256(fw_text_string(&text), text.length);
    FW_AUTO_FREE char *title = fw_outcome_title(outcome);
    fprintf(stderr, "::group::%s%s\n::stop-commands::%s\n%s\n::%s::\n::endgroup::\n", title,
            size > LOG_TAIL ? " (the end of its log)" : "", token.hex, fw_text_string(&text),
            token.hex);
}

static void add_row(fw_text *out, const fw_outcome *outcome)
{
    FW_AUTO_FREE char *title = fw_outcome_title(outcome);
    FW_AUTO_FREE char *url =
        fw_safe_url(fw_json_string(json_array_get(outcome->uploads, 0), "url"));
    const fw_summary_cells cells = fw_summary_row(outcome);
    fw_text_add(out, "| ");
    fw_add_link(out, title, url);
    fw_text_add(out, " | ");
    fw_add_markdown(out, cells.result);
    if (outcome->error.kind) {
        fw_text_add(out, ": ");
        fw_add_markdown(out, outcome->error.message);
    }
    fw_text_printf(out, " | %s | %s |\n", cells.cached.text, cells.time.text);
    free(cells.result);
}

static void report_job(const fw_outcome *outcome, fw_text *summary)
{
    FW_AUTO_FREE char *title = fw_outcome_title(outcome);
    fold_log(outcome);
    if (outcome->error.kind)
        annotate("error", title, outcome->error.message, outcome->error.hint);
    if (summary->length < LONGEST_SUMMARY)
        add_row(summary, outcome);
}

void fw_actions_refusals(const fw_plan *plan)
{
    for (size_t i = 0; in_actions() && i < plan->refused.count; i++)
        annotate("warning", plan->refused.items[i].id, plan->refused.items[i].reason, NULL);
}

void fw_actions_report(const fw_plan *plan, const fw_outcomes *outcomes, const fw_call *call)
{
    if (!in_actions())
        return;
    FW_AUTO_TEXT fw_text summary = {0};
    fw_text_add(&summary, "\n| Job | Result | Cached | Time |\n|---|---|--:|--:|\n");
    FW_EACH (shard, outcomes->shards)
        report_job(shard, &summary);
    FW_EACH (outcome, *outcomes)
        report_job(outcome, &summary);
    fw_actions_refusals(plan);
    for (size_t i = 0; i < plan->refused.count && summary.length < LONGEST_SUMMARY; i++) {
        fw_text_add(&summary, "| ");
        fw_add_markdown(&summary, plan->refused.items[i].id);
        fw_text_add(&summary, " | refused: ");
        fw_add_markdown(&summary, plan->refused.items[i].reason);
        fw_text_add(&summary, " | - | - |\n");
    }
    if (summary.length >= LONGEST_SUMMARY)
        fw_text_add(&summary, "\nThe step's log has the other jobs.\n");

    const char *path = fw_getenv("GITHUB_STEP_SUMMARY");
    FW_AUTO(fw_close_fd)
    int fd = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (path && (fd < 0 || !fw_write_all(fd, summary.data, summary.length)))
        fw_cli_warn(call, "cannot write the step's summary to %s", path);
}
