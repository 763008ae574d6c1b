/* Running work that has no time limit of its own in a child process, where it can be stopped. */
#pragma once

#include "fawheel/source/request.h"

typedef struct fw_child fw_child;

/* Runs in the child, so only its result and its effect on files come back. */
typedef bool fw_child_work(fw_child *child, const void *context, fw_error *err);

/* For the work to call: tells the parent that it is alive, and how far it is. */
void fw_child_report(fw_child *child, int64_t done, int64_t total);

/* Waits for `work`, whose reports become progress of `step`. Kills it when the request is
 * cancelled, when it reports nothing for the request's idle time, or when this process dies. */
FW_MUST_USE bool fw_child_run(fw_child_work *work, const void *context, const char *step,
                              const fw_source_request *request, fw_error *err);
