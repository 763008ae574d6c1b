/* What "latest", "all", a range and git:REF in a matrix come to. */
#pragma once

#include "command.h"
#include "fawheel/project/facts.h"

/* The caller sets the first three members, and zeroes the rest. */
typedef struct {
    const fw_call *call;
    fw_facts *facts; /* Gains the matrix's projects. */
    /* For `facts`: every git:REF is looked up afresh, and other selectors stay as they are. */
    bool is_for_refresh;
    json_t *projects; /* The refs that were looked up, as that table of a facts file has them. */
} fw_following;

#define FW_AUTO_FOLLOWING FW_AUTO(fw_following_clear)
void fw_following_clear(fw_following *following);

/* Borrows `following`. */
fw_selecting fw_following_selecting(fw_following *following);
