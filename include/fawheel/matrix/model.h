/* What models need of attention kernels, from their config.json. In doubt, they need a kernel.
 * docs/models.md has the rules. Every failure is an FW_ERROR_USAGE. */
#pragma once

#include "fawheel/base/error.h"
#include "fawheel/base/text.h"

/* All zeroes needs everything. */
typedef struct {
    fw_strings head_dims; /* Empty for any. */
    fw_strings dtypes;    /* Likewise. */
    fw_strings unused;    /* Features, as `disable` names them. */
    fw_strings doubts;    /* For people: what a file did not tell. */
} fw_model_needs;

/* Fills the zeroed `needs` with what serves all `paths`, each a config.json or its folder.
 * With `inference`, what only training needs is unused, whether or not there is a path. */
FW_MUST_USE bool fw_model_needs_read(const fw_strings *paths, bool inference, fw_model_needs *needs,
                                     fw_error *err);
void fw_model_needs_clear(fw_model_needs *needs);
