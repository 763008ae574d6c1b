#include "fawheel/protocol/events.h"

#include <stdlib.h>
#include <string.h>

#include "fawheel/base/json.h"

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

static void take_error(fw_events *events, const json_t *event)
{
    const char *message = fw_json_string(event, "message");
    fw_fail(&events->reported, FW_ERROR_FAILED, "%s", message ? message : "unknown cause");
    if (fw_json_string(event, "hint"))
        fw_error_hint(&events->reported, "%s", fw_json_string(event, "hint"));
    fw_strings_clear(&events->excerpt);
    size_t index;
    const json_t *line;
    json_array_foreach (json_object_get(event, "excerpt"), index, line)
        if (json_is_string(line))
            remember(&events->excerpt, json_string_value(line));
}

/* False if the line is no event. One of an unknown kind is passed over. */
static bool take_event(fw_events *events, const char *line, size_t length)
{
    FW_AUTO_JSON json_t *event = json_loadb(line, length, 0, NULL);
    const char *kind = fw_json_string(event, "event");
    const char *text = fw_json_string(event, "text");
    if (fw_equal(kind, "stage") && fw_json_string(event, "stage")) {
        free(events->stage);
        events->stage = fw_copy(fw_json_string(event, "stage"));
        fw_progress_stage(events->row, events->stage, NULL);
    } else if (fw_equal(kind, "detail") && text && events->stage) {
        fw_progress_stage(events->row, events->stage, *text ? text : NULL);
    } else if (fw_equal(kind, "kernels")) {
        fw_progress_kernels(events->row,
                            (fw_kernel_counts){(int)fw_json_integer(event, "done"),
                                               (int)fw_json_integer(event, "total"),
                                               (int)fw_json_integer(event, "hits"),
                                               fw_json_number(event, "seconds_left"),
                                               (int)fw_json_integer(event, "uncached")});
    } else if (fw_equal(kind, "warning") && text) {
        events->survived_oom |= fw_starts_with(text, FW_OUT_OF_MEMORY);
        fw_progress_warn(events->progress, "%s: %s", events->title, text);
    } else if (fw_equal(kind, "error")) {
        take_error(events, event);
    }
    return kind != NULL;
}

void fw_events_add(void *context, fw_stream stream, const char *line, size_t length)
{
    fw_events *events = context;
    if (stream == FW_STREAM_OUT && take_event(events, line, length))
        return;
    if (events->log) {
        fwrite(line, 1, length, events->log);
        fputc('\n', events->log);
        fflush(events->log);
    }
    if (length && !events->reported.kind)
        remember(&events->excerpt, line);
}

bool fw_events_explain(const fw_events *events, fw_container_exit exit, fw_error *err)
{
    if (events->reported.kind) {
        fw_error_copy(err, &events->reported);
    } else if (exit.code > 128) {
        fw_fail(err, FW_ERROR_FAILED, "the container was stopped by signal %d", exit.code - 128);
        fw_error_hint(err, "run the command again; finished kernels are kept");
    } else {
        fw_fail(err, FW_ERROR_FAILED, "the container ended with exit code %d", exit.code);
    }
    /* The flag stays set after a kill that the driver got over, and then explains nothing. */
    bool explained = events->reported.kind && events->survived_oom;
    if (exit.oom_killed && !explained && !strstr(err->message, FW_OUT_OF_MEMORY)) {
        fw_error_wrap(err, FW_OUT_OF_MEMORY);
        fw_error_hint(err, "give the engine more memory or raise --memory");
    }
    return false;
}

void fw_events_clear(fw_events *events)
{
    free(events->stage);
    fw_error_clear(&events->reported);
    fw_strings_clear(&events->excerpt);
}
