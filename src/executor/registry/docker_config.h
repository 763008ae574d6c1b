/* The Docker client's own settings: config.json and the folder around it. */
#pragma once

#include "fawheel/base/json.h"

/* DOCKER_CONFIG, else ~/.docker. The caller frees it. */
FW_MUST_USE char *fw_docker_config_folder(void);
/* Where that folder would describe the context of this name. The caller frees it. */
FW_MUST_USE char *fw_docker_context_file(const char *folder, const char *name);
/* An empty object if there is no config.json. */
FW_MUST_USE json_t *fw_docker_config_load(const char *folder, fw_error *err);
/* Appends "NAME=value", in upper and lower case, for each proxy that `config` sets for the
 * containers of the engine at `address`. The values may hold passwords. */
void fw_docker_config_proxies(const json_t *config, const char *address, fw_strings *variables);
