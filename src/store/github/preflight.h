/* Finding out what would stop an upload, without changing anything. */
#pragma once

#include "target.h"

/* All the checks of fw_writer_open(). Leaves `target` refreshed. */
FW_MUST_USE bool fw_preflight(fw_target *target, const fw_writer_options *options, fw_error *err);
/* Whether the release, as last seen, can take `count` more assets. */
FW_MUST_USE bool fw_preflight_room(const fw_target *target, size_t count, fw_error *err);
/* Adds the way out to a failure that an immutable release caused. Returns false. */
bool fw_preflight_hint_immutable(fw_error *err);
