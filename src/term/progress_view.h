/* The state of a progress display as text. Pure: the time and the terminal are arguments. */
#pragma once

#include <stdint.h>

#include "fawheel/term/row_outcome.h"
#include "fawheel/term/terminal.h"

typedef enum {
    FW_COUNTING_NOTHING,
    FW_COUNTING_KERNELS,
    FW_COUNTING_BYTES,
} fw_counting;

typedef struct {
    fw_counting unit;
    int64_t done;
    int64_t total; /* 0 if unknown. */
    int cached;
    double ends; /* The estimate; 0 if there is none. */
    int uncached;
} fw_row_counts;

/* Each text is one printable line, never NULL. Times are on one clock, in seconds. */
typedef struct {
    char *title;
    char *stage;
    char *detail;
    double started;
    fw_row_counts counts;

    double logged; /* When its last plain line was written, */
    bool changed;  /* and whether that line is out of date. */
} fw_row_view;

typedef struct {
    FW_ARRAY(fw_row_view *) rows;
    size_t queued;
} fw_progress_view;

/* Appends the live area: fewer lines than the terminal has rows, each narrower than it is. */
void fw_view_live(const fw_progress_view *view, const fw_terminal *terminal, double now,
                  fw_text *out);

/* Appends one line for a log, without its newline. */
void fw_view_plain(const fw_row_view *row, double now, fw_text *out);
/* Whether a log should get that line again. */
bool fw_view_is_due(const fw_row_view *row, double now);

/* Appends the line that a finished row leaves, without its newline. */
void fw_view_outcome(const fw_row_view *row, fw_row_outcome outcome, const char *text,
                     const fw_terminal *terminal, double now, fw_text *out);
