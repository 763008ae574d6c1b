/* Which process a container belongs to, and whether that process is provably dead. */
#pragma once

#include "fawheel/base/json.h"

/* Marks a container as owned. Its value is the version of the labels that start with it. */
#define FW_OWNER_LABEL "fawheel.owner"

/* A new object of labels that identify this process. What cannot be learnt is left out. */
FW_MUST_USE json_t *fw_owner_labels(void);

/* `container` is an entry of the engine's list; `self` comes from fw_owner_labels(). */
bool fw_owner_is_dead(const json_t *container, const json_t *self);
