/* Cells' ids, and choosing cells by them. */
#pragma once

#include "fawheel/matrix/cells.h"
#include "fawheel/plan/options.h"
#include "fawheel/project/facts.h"

typedef struct {
    const fw_cell *cell;
    /* It does not depend on the selection. Cells share one only if they ask for the same wheel. */
    char *id;
} fw_selected_cell;

typedef FW_ARRAY(fw_selected_cell) fw_selection;

/* Fails as fw_plan_make() does. */
FW_MUST_USE bool fw_select(const fw_matrix *matrix, const fw_facts *facts,
                           const fw_plan_options *options, fw_selection *selection, fw_error *err);
void fw_selection_clear(fw_selection *selection);

/* `id` if it is not in `taken`, and else `id` with the section's name and perhaps a number.
 * Adds the result to `taken`. */
FW_MUST_USE char *fw_claim_id(json_t *taken, const char *id, const char *section);
