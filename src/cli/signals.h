/* Signals: the first asks for a clean stop, and a second ends the process at once. */
#pragma once

#include "fawheel/base/cancel.h"

/* Returns the token that SIGINT, SIGTERM and SIGHUP fire. Also ignores SIGPIPE. */
const fw_cancel *fw_signals_install(void);
/* 128 plus the number of the first signal, as shells report it; 0 if none came. */
int fw_signals_exit_code(void);
