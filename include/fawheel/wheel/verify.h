/* Checking a wheel without running it, in one pass and constant memory. Any wheel gets the general
 * checks; one of flash-attention also those on its extension and on what it bundles. */
#ifndef FAWHEEL_WHEEL_VERIFY_H
#define FAWHEEL_WHEEL_VERIFY_H

#include "fawheel/base/cancel.h"
#include "fawheel/base/json.h"

/* Far above real use: torch has 12,000 members and unpacks to a few GiB. */
#define FW_WHEEL_MAX_MEMBERS 100000
#define FW_WHEEL_MAX_UNPACKED (INT64_C(32) << 30)

/* All of it is borrowed, and all zeroes expects only what the wheel's name promises. */
typedef struct {
    const fw_strings *archs; /* GPU targets that it must hold: "80", "gfx942". */
    const char *glibc;       /* It must run on this version: "2.28". */
    const char *name;        /* Its file name, where the path does not end in that. */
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

    fw_strings problems; /* Any of them makes the wheel bad. */
    fw_strings warnings;
} fw_verdict;

#define FW_AUTO_VERDICT FW_AUTO(fw_verdict_clear)
void fw_verdict_clear(fw_verdict *verdict);

/* Fills the zeroed `verdict`. False, with `err`, only if the check itself could not be made;
 * a damaged wheel is a problem in the verdict. Threads may verify at once. */
FW_MUST_USE bool fw_wheel_examine(const char *path, fw_expectations expected, fw_verdict *verdict,
                                  const fw_cancel *cancel, fw_error *err);
/* The same, for a caller that only needs a yes: a bad wheel is an error with its problems. */
FW_MUST_USE bool fw_wheel_verify(const char *path, fw_expectations expected,
                                 const fw_cancel *cancel, fw_error *err);

FW_MUST_USE json_t *fw_verdict_document(const fw_verdict *verdict);

#endif
