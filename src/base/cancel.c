#include "fawheel/base/cancel.h"

#include <math.h>
#include <time.h>

#define POLL_SECONDS 0.05

double fw_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void fw_cancel_request(fw_cancel *cancel)
{
    cancel->requested = true;
}

bool fw_cancelled(const fw_cancel *cancel)
{
    for (; cancel; cancel = cancel->parent)
        if (cancel->requested || (cancel->deadline > 0 && fw_now() >= cancel->deadline))
            return true;
    return false;
}

bool fw_cancel_check(const fw_cancel *cancel, fw_error *err)
{
    return !fw_cancelled(cancel) || fw_fail(err, FW_ERROR_CANCELLED, "interrupted");
}

bool fw_sleep(double seconds, const fw_cancel *cancel, fw_error *err)
{
    double end = fw_now() + seconds;
    while (fw_cancel_check(cancel, err)) {
        double left = end - fw_now();
        if (left <= 0)
            return true;
        nanosleep(&(struct timespec){.tv_nsec = (long)(fmin(left, POLL_SECONDS) * 1e9)}, NULL);
    }
    return false;
}
