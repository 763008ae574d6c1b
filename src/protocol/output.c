#include "output.h"

#include <stdlib.h>
#include <string.h>

#include "events.h"

#define EXCERPT_LINES 12
#define EXCERPT_WIDTH 400

static void remember(fw_strings *lines, const char *line)
{
    if (lines->count == EXCERPT_LINES) {
        free(lines->items[0]);
        memmove(lines->items, lines->items + 1, --lines->count * sizeof *lines->items);
    }
    fw_strings_take(lines, fw_copy_n(line, strnlen(line, EXCERPT_WIDTH)));
}

static void take_error(fw_driver_output *output, const fw_event *event)
{
    fw_fail(&output->reported, FW_ERROR_FAILED, "%s", event->text);
    if (event->hint)
        fw_error_hint(&output->reported, "%s", event->hint);
    output->out_of_memory = event->out_of_memory;
    fw_strings_clear(&output->excerpt);
    FW_EACH (line, event->excerpt)
        remember(&output->excerpt, *line);
}

static void take_event(fw_driver_output *output, const fw_event *event)
{
    if (event->kind == FW_EVENT_STAGE) {
        free(output->stage);
        output->stage = fw_copy(event->text);
        fw_progress_stage(output->row, output->stage, NULL);
    } else if (event->kind == FW_EVENT_DETAIL && output->stage) {
        fw_progress_stage(output->row, output->stage, *event->text ? event->text : NULL);
    } else if (event->kind == FW_EVENT_KERNELS) {
        fw_progress_kernels(output->row, event->kernels);
    } else if (event->kind == FW_EVENT_WARNING) {
        output->survived_oom |= event->out_of_memory;
        fw_progress_warn(output->progress, "%s: %s", output->title, event->text);
    } else if (event->kind == FW_EVENT_ERROR) {
        take_error(output, event);
    }
}

void fw_driver_output_add(void *context, fw_stream stream, const char *line, size_t length)
{
    fw_driver_output *output = context;
    FW_AUTO(fw_event_clear) fw_event event = {0};
    if (stream == FW_STREAM_OUT && fw_event_read(line, length, &event)) {
        take_event(output, &event);
        return;
    }
    if (output->log) {
        fwrite(line, 1, length, output->log);
        fputc('\n', output->log);
        fflush(output->log);
    }
    if (length && !output->reported.kind)
        remember(&output->excerpt, line);
}

bool fw_driver_output_explain(const fw_driver_output *output, const fw_executor *executor,
                              fw_exit exit, fw_error *err)
{
    const char *what = executor->is_this_machine ? "driver" : "container";
    if (output->reported.kind) {
        fw_error_copy(err, &output->reported);
    } else if (exit.code > 128) {
        fw_fail(err, FW_ERROR_FAILED, "the %s was stopped by signal %d", what, exit.code - 128);
        fw_error_hint(err, "run the command again; finished kernels are kept");
    } else {
        fw_fail(err, FW_ERROR_FAILED, "the %s ended with exit code %d", what, exit.code);
    }
    /* The flag stays set after a kill that the driver got over, and then explains nothing. */
    bool killed = exit.oom_killed && !(output->reported.kind && output->survived_oom);
    if (killed && !output->out_of_memory) {
        fw_error_wrap(err, "out of memory");
        fw_error_hint(err, "give the engine more memory or raise --memory");
    }
    if ((killed || output->out_of_memory) && executor->sized_by_address)
        fw_error_hint(err, "give each pod more with memory= in the engine's address");
    return false;
}

void fw_driver_output_clear(fw_driver_output *output)
{
    free(output->stage);
    fw_text_clear(&output->shell);
    fw_error_clear(&output->reported);
    fw_strings_clear(&output->excerpt);
}
