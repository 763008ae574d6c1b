/* Finding out whether a build could run and publish here, without changing anything. */
#pragma once

#include "fawheel/executor/executor.h"
#include "fawheel/store/store.h"

/* Each of these appends its findings. */

/* Connects `executor`, and looks at its memory, disk and emulation. */
void fw_check_executor(fw_executor *executor, fw_findings *findings, const fw_cancel *cancel);
/* This machine's folder for sources and packs. */
void fw_check_cache_folder(fw_findings *findings);
/* `named` has an address and a kind. Without the first, it sends nothing and only looks for a
 * token. `tag` may be NULL. */
void fw_check_token(fw_store_options named, const char *tag, fw_findings *findings,
                    const fw_cancel *cancel);
