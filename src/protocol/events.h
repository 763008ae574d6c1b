/* The JSON lines in which the driver reports. docs/protocol.md describes them. */
#pragma once

#include "fawheel/base/json.h"
#include "fawheel/term/progress.h"

typedef enum {
    FW_EVENT_UNKNOWN,
    FW_EVENT_STAGE,
    FW_EVENT_DETAIL,
    FW_EVENT_KERNELS,
    FW_EVENT_WARNING,
    FW_EVENT_ERROR,
} fw_event_kind;

/* All zeroes is empty. Its texts lie in `document`. */
typedef struct {
    fw_event_kind kind;
    const char *text;   /* The stage's name, the detail, the warning or the error's message. */
    const char *hint;   /* May be NULL. */
    fw_strings excerpt; /* The lines of the log that show an error. */
    bool out_of_memory; /* That is the cause of the warning or error. */
    fw_kernel_counts kernels;
    json_t *document;
} fw_event;

/* Fills the zeroed `event`. False if the line is none. One that lacks its text is unknown. */
FW_MUST_USE bool fw_event_read(const char *line, size_t length, fw_event *event);
void fw_event_clear(fw_event *event);
