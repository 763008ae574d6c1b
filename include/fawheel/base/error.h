/* Errors travel up in an out-parameter and gain context. Only `cli` prints them. */
#pragma once

#include <stdbool.h>

#include "fawheel/base/memory.h"

/* Picks the exit code, and tells a caller whether other work can go on. */
typedef enum {
    FW_ERROR_NONE,
    FW_ERROR_FAILED,      /* This job, wheel or upload failed. */
    FW_ERROR_USAGE,       /* Wrong usage or an invalid input file. */
    FW_ERROR_NO_MATCH,    /* A selector matched nothing. */
    FW_ERROR_UNREACHABLE, /* A service cannot be reached, or refuses the credentials. */
    FW_ERROR_CANCELLED,   /* See base/cancel.h. */
} fw_error_kind;

/* All zeroes is "no error". */
typedef struct {
    fw_error_kind kind;
    char *message; /* Outermost context first, root cause last. No full stop. */
    char *hint;    /* The user's next step, or NULL. */
} fw_error;

#define FW_AUTO_ERROR FW_AUTO(fw_error_clear)

/* Each of these returns false, so that `return fw_fail(...)` reports and leaves at once. */

/* Replaces whatever `err` held. The arguments may point into it. */
FW_PRINTF(3) bool fw_fail(fw_error *err, fw_error_kind kind, const char *format, ...);
/* An FW_ERROR_FAILED whose message ends with the text of errno. */
FW_PRINTF(2) bool fw_fail_errno(fw_error *err, const char *format, ...);
/* Puts "context: " before the message. */
FW_PRINTF(2) bool fw_error_wrap(fw_error *err, const char *format, ...);
FW_PRINTF(2) bool fw_error_hint(fw_error *err, const char *format, ...);
/* Replaces `to` with a copy of `from`. */
bool fw_error_copy(fw_error *to, const fw_error *from);

void fw_error_clear(fw_error *err);
