/* The driver's output: events move the display, and the rest is the log. */
#ifndef FAWHEEL_PROTOCOL_EVENTS_H
#define FAWHEEL_PROTOCOL_EVENTS_H

#include <stdio.h>

#include "fawheel/executor/docker/container.h"
#include "fawheel/term/progress.h"

/* In the driver's words, and in ours. */
#define FW_OUT_OF_MEMORY "out of memory"

/* The caller fills the first four members, which stay its own, and zeroes the rest. */
typedef struct {
    const char *title;
    FILE *log; /* May be NULL. */
    fw_progress *progress;
    fw_progress_row *row;

    char *stage;
    fw_error reported;  /* The driver's own account of its failure. */
    fw_strings excerpt; /* The lines that came with that; else the last ones of the log. */
    bool survived_oom;
} fw_events;

/* An fw_line_function whose context is an fw_events. */
void fw_events_add(void *context, fw_stream stream, const char *line, size_t length);
/* Fills `err` with the best account of a driver that ended badly. Returns false. */
bool fw_events_explain(const fw_events *events, fw_container_exit exit, fw_error *err);
void fw_events_clear(fw_events *events);

#endif
