/* The end of a run: what a release says about its wheels is brought up to date. */
#ifndef FAWHEEL_GITHUB_CLOSING_H
#define FAWHEEL_GITHUB_CLOSING_H

#include "ledger.h"

typedef struct {
    fw_ledger ledger;
    fw_notes_writer *write_notes; /* May be NULL. */
    fw_strings planned;
} fw_closing;

void fw_closing_clear(fw_closing *closing);

/* Repeats until a fresh listing calls for no change, so the last writer leaves it right. */
FW_MUST_USE bool fw_closing_write(fw_target *target, const fw_closing *closing, fw_error *err);

#endif
