/* The names of keys and platforms, however they are spelt. */
#pragma once

#include "fawheel/matrix/document.h"
#include "fawheel/matrix/keys.h"

extern const char *const fw_platforms[3];

/* Whether two names are equal but for case and `-` against `_`. */
bool fw_same_name(const char *a, const char *b);
/* By name or flag, in any such spelling; FW_KEY_COUNT if it is no key. */
fw_key fw_key_find(const char *name);
/* Fails because `member` is a second spelling of `name` in its object. */
bool fw_fail_respelt(fw_error *err, const fw_node *member, const char *name);
