/* Many short requests at once, since each mostly waits for its server. */
#pragma once

#include "fawheel/base/error.h"

typedef bool fw_parallel_work(void *context, size_t index, fw_error *err);

/* Calls `work` for each index below `count`, on a few threads. After a failure it begins no more,
 * and gives that error. */
FW_MUST_USE bool fw_parallel(size_t count, fw_parallel_work *work, void *context, fw_error *err);
