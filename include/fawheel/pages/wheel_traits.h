/* What the name of a wheel says about where it runs. Pure. */
#pragma once

#include "fawheel/wheel/label.h"

/* All zeroes is empty. No string is NULL; one that the name does not tell is "". */
typedef struct {
    char *project;     /* Normalised. */
    char *version;     /* "2.8.3" */
    char *label;       /* "cu128torch2.9gite2743ab.sm90" */
    char *with_commit; /* The version with its commit, if it has one: "3.0.0 (e2743ab)". */
    char *toolkit;     /* "CUDA 12.8", "CUDA 12", "ROCm 7.2" */
    char *torch;       /* "2.9", "2.9.dev20250909", "2.10rc1" */
    char *variant;     /* What else the label says, in full: "sm90.hdim128". */
    char *python;      /* "3.12", "3.14t", "3.9+" for abi3, or "any". */
    char *platform;    /* "Linux x86_64", "Linux arm64", "Windows x86_64", "Any", or the tag. */
    int glibc;         /* Of a manylinux tag, the oldest minor version that it allows; else 0. */
    bool triton;
    fw_cxx_abi abi; /* As the label states it. */
} fw_traits;

/* False, leaving `traits` empty, if `file_name` is not a wheel's. */
FW_MUST_USE bool fw_traits_parse(const char *file_name, fw_traits *traits);
void fw_traits_clear(fw_traits *traits);

/* The `platform` of a wheel tag, or of a matrix's name for it. The caller frees it. */
FW_MUST_USE char *fw_traits_platform(const char *tag, int *glibc);

/* Whether a wheel with this `python` serves that Python, such as "3.12" or "3.13t". */
bool fw_traits_serves_python(const char *python, const char *wanted);

/* The order of tables: platform, project, version from the newest, torch, toolkit, Python.
 * Gives 0 for the twins of one build. */
int fw_traits_order(const fw_traits *a, const fw_traits *b);
