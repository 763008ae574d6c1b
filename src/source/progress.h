/* Telling the caller what is going on. */
#pragma once

#include "fawheel/source/request.h"

/* Reports a step, and is then like fw_cancel_check(). */
FW_MUST_USE static inline bool fw_source_step(const fw_source_request *request, const char *step,
                                              int64_t done, int64_t total, fw_error *err)
{
    if (request->on_progress)
        request->on_progress(request->context, step, done, total);
    return fw_cancel_check(request->cancel, err);
}
