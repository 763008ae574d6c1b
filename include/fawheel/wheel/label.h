/* The parts of a wheel's label that the planner writes and the pages read back. Pure.
 * Every text returned is the caller's. */
#pragma once

#include "fawheel/base/text.h"

typedef enum {
    FW_ABI_UNKNOWN,
    FW_ABI_OLD,
    FW_ABI_CXX11,
} fw_cxx_abi;

/* Another publisher's label as fawheel would write it, without the C++ ABI that it states. Any
 * other label stays as it is. */
FW_MUST_USE char *fw_label_usual_form(const char *label, fw_cxx_abi *abi);

/* What a label says that its wheel is limited to. An empty list is no limit. */
typedef struct {
    fw_strings archs; /* "90", "gfx942" */
    fw_strings head_dims;
    fw_strings dtypes;
    fw_strings without; /* Features, with no underscore: "backward", "unevenk". */
    fw_strings others;  /* The segments that say none of this. */
} fw_label_limits;

FW_MUST_USE fw_label_limits fw_label_read_limits(const char *label);
void fw_label_limits_clear(fw_label_limits *limits);

/* `label` with the known features that it leaves out as one segment: their count and a letter for
 * each. "x.nobackward.nolocal" becomes "x.no2bl". */
FW_MUST_USE char *fw_label_shorten(const char *label);
/* The reverse. Any other segment stays as it is. */
FW_MUST_USE char *fw_label_expand(const char *label);

/* What follows "torch2.8" in a label, to tell this torch from the release, whose symbols or ABI
 * may differ: "rc1", "post300", "a0local5228986c39nv255". It is "" for a release as PyTorch or
 * AMD builds it, and leaves out a nightly's date. */
FW_MUST_USE char *fw_label_torch_mark(const char *torch);
/* The length of such a mark at the start of `text`. */
size_t fw_label_torch_mark_length(const char *text);
