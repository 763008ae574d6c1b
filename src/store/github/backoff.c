/* How long to wait before trying again, and when to give up. */
#include <math.h>

#include "api.h"
#include "fawheel/base/units.h"

enum {
    MOST_FAULTS = 5,
    MOST_FAULTS_BEFORE_CONTACT = 2, /* A wrong address should not keep anyone waiting. */
    MOST_RATE_LIMITS = 8,
    LONGEST_WAIT = 3700,         /* GitHub's limits start afresh every hour. */
    LONGEST_ANONYMOUS_WAIT = 90, /* Setting a token is quicker than more. */
};

static double next_wait(fw_backoff *backoff, const fw_reply *reply)
{
    if (!reply->rate_limited)
        return fmax(reply->least_wait, fw_backoff_spread(ldexp(1, backoff->faults++)));
    /* The server's figure counts, but a limit that keeps coming back earns growing waits. */
    int earlier = backoff->rate_limits++;
    return fmax(reply->least_wait, 1) + ldexp(1, earlier) - 1;
}

bool fw_backoff_wait(fw_github *github, fw_backoff *backoff, const fw_reply *reply, fw_error *err)
{
    double seconds = next_wait(backoff, reply);
    if (backoff->faults > (github->answered ? MOST_FAULTS : MOST_FAULTS_BEFORE_CONTACT) ||
        backoff->rate_limits > MOST_RATE_LIMITS)
        return fw_error_wrap(err, "gave up after %d tries", backoff->faults + backoff->rate_limits);
    if (seconds > (github->token ? LONGEST_WAIT : LONGEST_ANONYMOUS_WAIT))
        return fw_error_wrap(err, "the server asks for a wait of %s",
                             fw_duration_label(seconds).text);
    if (!fw_cancel_check(github->cancel, err))
        return false;
    if (github->on_wait)
        github->on_wait(github->context, seconds, err->message);
    fw_error_clear(err);
    return fw_sleep(seconds * github->wait_scale, github->cancel, err);
}
