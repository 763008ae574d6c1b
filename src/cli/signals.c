#include "signals.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

/* timeout(1) and a closing terminal signal both the process and its group. That is one request. */
#define ECHO_SECONDS 0.25

static fw_cancel token;
static atomic_int first_signal;
static _Atomic double first_time;

/* Lets a read of standard input return, which would otherwise wait for ever. */
static void end_input(void)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing >= 0) {
        dup2(nothing, STDIN_FILENO);
        close(nothing);
    }
}

static void on_signal(int number)
{
    int saved_errno = errno;
    int none = 0;
    if (atomic_compare_exchange_strong(&first_signal, &none, number)) {
        first_time = fw_now();
        fw_cancel_request(&token);
        end_input();
    } else if (first_time > 0 && fw_now() - first_time > ECHO_SECONDS) {
        _exit(fw_signals_exit_code());
    }
    errno = saved_errno;
}

const fw_cancel *fw_signals_install(void)
{
    struct sigaction stop = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigfillset(&stop.sa_mask);
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);

    struct sigaction inherited;
    if (sigaction(SIGHUP, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN) /* nohup */
        sigaction(SIGHUP, &stop, NULL);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    return &token;
}

int fw_signals_exit_code(void)
{
    return first_signal ? 128 + first_signal : 0;
}
