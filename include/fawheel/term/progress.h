/* What a person sees during a run: live rows on a terminal, or time-stamped lines for a log.
 *
 * Any thread may call any function. Texts are copied, and may come straight from a build's log.
 * While a display is open, nothing else should write to its terminal. */
#pragma once

#include <stdint.h>

#include "fawheel/base/error.h"
#include "fawheel/term/row_outcome.h"
#include "fawheel/term/terminal.h"

typedef enum {
    FW_PROGRESS_AUTO, /* TTY on a terminal outside CI, else PLAIN. */
    FW_PROGRESS_TTY,
    FW_PROGRESS_PLAIN,
    FW_PROGRESS_NONE, /* Only warnings and errors. */
} fw_progress_mode;

typedef struct {
    int done; /* Including those from the cache. */
    int total;
    int cached;
    double seconds_left; /* 0 if unknown. The display counts down from it. */
    int uncached;        /* Units that bypass the cache. */
} fw_kernel_counts;

typedef struct fw_progress fw_progress;
typedef struct fw_progress_row fw_progress_row;

/* Opens a display on `fd`, normally STDERR_FILENO. Never NULL. */
FW_MUST_USE fw_progress *fw_progress_new(int fd, fw_progress_mode mode, fw_color_choice color);
/* Erases the live rows and frees those not finished. No other call may be under way. For FW_AUTO;
 * accepts a pointer to NULL. */
void fw_progress_free(fw_progress **display);

/* Starts a row and its clock. It is valid until fw_progress_finish(). */
FW_MUST_USE fw_progress_row *fw_progress_add(fw_progress *progress, const char *title);
/* A new stage drops the counts of the last. `detail` may be NULL, and may change often. */
void fw_progress_stage(fw_progress_row *row, const char *stage, const char *detail);
void fw_progress_kernels(fw_progress_row *row, fw_kernel_counts counts);
/* `total` is 0 if unknown. `row` is an fw_progress_row, so that this can be a callback. */
void fw_progress_bytes(void *row, int64_t done, int64_t total);
/* Replaces the row with a line that stays, and frees it. `text` may be NULL. */
void fw_progress_finish(fw_progress_row *row, fw_row_outcome outcome, const char *text);

/* How many jobs have yet to start. */
void fw_progress_queued(fw_progress *progress, size_t count);

/* Lines that stay, above the live rows. A text may have several. */
FW_PRINTF(2) void fw_progress_note(fw_progress *progress, const char *format, ...);
FW_PRINTF(2) void fw_progress_warn(fw_progress *progress, const char *format, ...);
/* The message and its hint, for a failure that the run outlives. */
void fw_progress_error(fw_progress *progress, const fw_error *err);
