/* The C++ ABI and the GPUs of a wheel, where its name leaves them to the facts. `which` and the
 * search page both go by this. Pure. */
#pragma once

#include "fawheel/pages/wheel_traits.h"
#include "fawheel/project/facts.h"

/* That of the release which `torch` and `toolkit` name, spelt as in fw_traits. */
fw_cxx_abi fw_release_abi(const fw_facts *facts, const char *torch, const char *toolkit);
/* Unknown for Windows, which has one ABI, and for a wheel with nothing compiled. */
fw_cxx_abi fw_wheel_abi(const fw_facts *facts, const fw_traits *traits);

typedef struct {
    fw_strings targets; /* Empty if they are unknown, or it compiles for any GPU at run time. */
    fw_strings
        unsure; /* Those of them that hang on a minor version of CUDA, which its label lacks. */
} fw_wheel_gpus;

FW_MUST_USE fw_wheel_gpus fw_wheel_gpus_of(const fw_facts *facts, const fw_traits *traits);
void fw_wheel_gpus_clear(fw_wheel_gpus *gpus);
