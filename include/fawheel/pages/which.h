/* Which wheel fits an environment, and which come nearest. Pure. */
#pragma once

#include "fawheel/pages/catalog.h"
#include "fawheel/project/facts.h"

#define FW_MOST_NEAREST 5

/* Spelt as in fw_traits. It owns its strings; those that may be NULL then allow any. */
typedef struct {
    char *project;
    char *version; /* May be NULL. */
    char *commit;  /* May be NULL. */
    char *python;
    char *torch;
    char *plain_torch; /* The same without its local version; a wheel for that fits too. */
    char *toolkit;
    char *platform;
    char *backend;   /* "ck" or "triton"; may be NULL. */
    char *label;     /* A glob; may be NULL. */
    int glibc;       /* The minor version; 0 if unknown. */
    fw_cxx_abi abi;  /* If unknown, that of the torch's release. */
    fw_strings gpus; /* It must run on each. */
    /* If set, a wheel with fewer kernels fits only if it has all that a job with these `choices`
     * would have. Borrowed. */
    const json_t *choices;
} fw_needs;

#define FW_AUTO_NEEDS FW_AUTO(fw_needs_clear)
void fw_needs_clear(fw_needs *needs);

typedef struct {
    const char *axis; /* "python", "torch", "toolkit", "platform", "glibc", "version", ... */
    char *wanted;
    char *found;
} fw_difference;

typedef struct {
    const fw_entry *entry;
    int glibc;         /* What it needs, by its own tag or its twin's; 0 if unknown. */
    bool may_lack_gpu; /* Its label does not tell whether it has code for one of the GPUs. */
    FW_ARRAY(fw_difference) differences;
} fw_match;

/* The one wheel that fits, with no differences; or else the nearest, best first. */
typedef FW_ARRAY(fw_match) fw_matches;

#define FW_AUTO_MATCHES FW_AUTO(fw_matches_clear)

/* Of several that fit: a complete wheel before a trimmed one, a compiled one before Triton's, the
 * newest version, the newest release, and the manylinux twin only if glibc is known. */
FW_MUST_USE fw_matches fw_which(const fw_catalog *catalog, const fw_facts *facts,
                                const fw_needs *needs);
/* The ABI that `needs` comes to, and that of its torch's release. */
fw_cxx_abi fw_needs_abi(const fw_facts *facts, const fw_needs *needs, fw_cxx_abi *of_release);
void fw_matches_clear(fw_matches *matches);
