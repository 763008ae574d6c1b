/* Markdown tables of wheels: a row for each version, torch and toolkit, with its Pythons. */
#pragma once

#include "fawheel/pages/catalog.h"

/* Some of a catalog's entries, in its order. */
typedef FW_ARRAY(const fw_entry *) fw_picks;

#define FW_AUTO_PICKS FW_AUTO(fw_picks_clear)
void fw_picks_clear(fw_picks *picks);

typedef struct {
    const char *heading; /* The marks before each platform's name: "##". */
    bool links;
    size_t limit; /* Rows that would take the text past this length are left out; 0 for none. */
} fw_tables_style;

/* A table for each platform. False if rows were left out. */
bool fw_tables_add(fw_text *out, const fw_picks *wheels, fw_tables_style style);

/* Says what a Triton wheel needs, if there is one among them. */
void fw_tables_add_triton_note(fw_text *out, const fw_picks *wheels);

/* How tables name these. The caller frees them. */
FW_MUST_USE char *fw_title_of_version(const fw_traits *traits); /* "mamba-ssm 2.2.4" */
FW_MUST_USE char *fw_title_of_toolkit(const fw_traits *traits); /* "ROCm 7.2, Triton" */
FW_MUST_USE char *fw_title_of_python(const fw_traits *traits);  /* "3.9+ (abi3)" */
