/* The volume that holds a cache. Its name must be safe in the path of a URL. */
#pragma once

#include "engine.h"

/* Creates the volume unless it exists. A new one is labelled with the name `image`. */
FW_MUST_USE bool fw_volume_ensure(fw_engine *engine, const char *name, const char *image,
                                  const fw_cancel *cancel, fw_error *err);
/* Sets `image` to that label, for the caller to free, or to NULL. An absent volume is no error. */
FW_MUST_USE bool fw_volume_find(fw_engine *engine, const char *name, bool *exists, char **image,
                                const fw_cancel *cancel, fw_error *err);
