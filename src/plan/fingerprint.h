/* A quick hash of values, for telling cells and kernel groups apart. The names of stored packs
 * hold it, so its results must never change. */
#pragma once

#include <stdint.h>

#include "fawheel/base/json.h"

/* Each returns `print` with one more value mixed in. Start from 0. NULL is a value of its own. */
uint64_t fw_fingerprint_text(uint64_t print, const char *text);
uint64_t fw_fingerprint_strings(uint64_t print, const fw_strings *list);
/* For strings, and arrays and objects of them. The order of an object's members does not count. */
uint64_t fw_fingerprint_json(uint64_t print, json_t *value);
