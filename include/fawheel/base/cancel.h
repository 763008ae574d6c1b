/* Stopping blocking work from a signal handler, another thread or a deadline. */
#pragma once

#include <stdatomic.h>

#include "fawheel/base/error.h"

/* All zeroes is "go on". Functions that take a token accept NULL, which never fires. */
typedef struct fw_cancel {
    atomic_bool requested;
    _Atomic double deadline;        /* On the clock of fw_now(); 0 for none. */
    const struct fw_cancel *parent; /* Cancels this token too; may be NULL. */
} fw_cancel;

/* Seconds on a clock that never steps back. */
double fw_now(void);

/* Safe in a signal handler. */
void fw_cancel_request(fw_cancel *cancel);
bool fw_cancelled(const fw_cancel *cancel);

/* True to go on; else false with an FW_ERROR_CANCELLED. */
FW_MUST_USE bool fw_cancel_check(const fw_cancel *cancel, fw_error *err);
/* Blocks for `seconds`, or fails like fw_cancel_check() soon after the token fires. */
FW_MUST_USE bool fw_sleep(double seconds, const fw_cancel *cancel, fw_error *err);
