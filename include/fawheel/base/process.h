/* Asking another program a short question. */
#pragma once

#include "fawheel/base/cancel.h"
#include "fawheel/base/text.h"

/* All of it is borrowed. */
typedef struct {
    const char *const *words; /* The program, found on PATH, and its arguments; ends with NULL. */
    const char *input;        /* Smaller than a pipe; may be NULL. */
    int seconds;              /* It is killed after this long, or after 1 MiB of output. */
    const fw_cancel *cancel;
    const fw_strings *variables; /* "NAME=value", over the inherited ones; may be NULL. */
    const char *input_path;      /* If set, the input is this file. */
    bool keeps_errors;           /* Its standard error goes into the output too. */
} fw_question;

/* Appends its standard output to `output`. True if it ran to its
 * end, and `succeeded` then tells how. Errors leave it to the caller to name the program. */
FW_MUST_USE bool fw_process_ask(const fw_question *question, fw_text *output, bool *succeeded,
                                fw_error *err);
