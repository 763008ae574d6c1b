/* What is expected of a wheel, and what verifying it found. */
#pragma once

#include "fawheel/base/json.h"

/* All of it is borrowed, and all zeroes expects only what the wheel's name promises. */
typedef struct {
    const fw_strings *archs; /* GPU targets that it must hold: "80", "gfx942". */
    const char *glibc;       /* It must run on this version: "2.28". */
    const char *name;        /* Its file name, where the path does not end in that. */
    /* By normalised name, the projects whose wheels must be GPU extensions of torch: true where
     * every kernel must have code for every target, and else false. */
    const json_t *projects;
    bool label_may_be_outside; /* Only in its file name, as upstream has it. No index can serve
                                  that. */
} fw_expectations;

/* What was found, and what is wrong. All zeroes is empty. Strings may be NULL. */
typedef struct {
    char *project; /* From METADATA. */
    char *version;
    size_t members;
    int64_t unpacked_size;

    fw_strings extensions; /* Their paths. */
    char *cpu;             /* Of the first. */
    fw_strings targets;    /* GPU machine code: "80", "90a", "gfx942". */
    fw_strings ptx;        /* CUDA code that a driver can compile for later GPUs. */
    char *glibc;           /* The newest symbol versions needed: "2.14", "3.4.21". */
    char *glibcxx;
    char *manylinux;     /* The oldest such tag that it could have: "2.24". */
    const char *cxx_abi; /* "cxx11" or "pre-cxx11". */
    fw_strings needed;   /* Libraries from outside the wheel. */
    fw_strings bundled;  /* Libraries inside it. */
    fw_strings runpaths;
    char *signer; /* For a caller to fill, who has checked its provenance. */

    fw_strings problems; /* Any of them makes the wheel bad. */
    fw_strings warnings;
} fw_verdict;

#define FW_AUTO_VERDICT FW_AUTO(fw_verdict_clear)
void fw_verdict_clear(fw_verdict *verdict);

FW_MUST_USE json_t *fw_verdict_document(const fw_verdict *verdict);
