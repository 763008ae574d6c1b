/* The pages that a store without releases keeps of itself. */
#pragma once

#include "fawheel/project/facts.h"
#include "fawheel/store/store.h"

/* `facts` may be NULL for the built-in ones. `settings` is as in fw_site. */
FW_MUST_USE bool fw_site_update(fw_writer *writer, const fw_facts *facts, json_t *settings,
                                size_t *changed, fw_error *err);
