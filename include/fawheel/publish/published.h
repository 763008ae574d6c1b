/* Which wheels of a plan the releases of a repository have already. */
#pragma once

#include "fawheel/plan/plan.h"
#include "fawheel/store/store.h"

/* An object by job id, of {id, wheel, release, url, difference}. `difference` is null, or what the
 * wheel's record shows to differ from the job. Of the drafts, only `own_tag` (which may be NULL)
 * counts. With `own_tag`, a wheel that lacks its twin does not count, so that the run makes it up.
 * Appends a warning for each difference and missing twin, and for records that cannot be read. */
FW_MUST_USE json_t *fw_published_find(fw_store *store, const fw_plan *plan, const char *own_tag,
                                      fw_strings *warnings, fw_error *err);
