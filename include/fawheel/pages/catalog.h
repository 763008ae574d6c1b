/* The wheels that really exist, and those that are wanted. All pages are made from it. Pure. */
#pragma once

#include "fawheel/base/json.h"
#include "fawheel/pages/wheel_traits.h"
#include "fawheel/store/release.h"

typedef struct {
    fw_traits traits;
    char *name;
    /* These are NULL for a wheel that is only wanted. */
    const fw_asset *asset;
    const fw_release *release;
    /* http, https, file or, for a store's own pages, a path from its top. With no character that a
     * page or a quoted command could misread. */
    char *url;
    size_t age;     /* Of its release; 0 is the newest. */
    bool shadowed;  /* A newer release has the same build. */
    bool discarded; /* pip would not take it from an index. */
    bool exists;    /* For a wanted wheel: some release has it, or its twin. */
} fw_entry;

typedef FW_ARRAY(fw_entry) fw_entries;

/* Borrows from its releases. All zeroes is empty. */
typedef struct {
    FW_ARRAY(const fw_release *) releases; /* Newest first. */
    fw_entries wheels;  /* By fw_traits_order(), then by age, with the plain twin first. */
    fw_entries wanted;  /* In the same order, each build once. */
    size_t passed_over; /* Assets that are no wheel, or cannot be downloaded. */
    bool in_store;      /* As in its options. */
} fw_catalog;

/* Like strcmp(), with the later published first. */
int fw_entry_age_order(const fw_entry *a, const fw_entry *b);

#define FW_AUTO_CATALOG FW_AUTO(fw_catalog_clear)

/* All of it is borrowed, and may be NULL. */
typedef struct {
    const fw_strings *wanted; /* File names. */
    const json_t *bad_urls;   /* An object whose keys are the URLs of wheels that fail `verify`. */
    bool with_drafts;
    bool in_store; /* It is for the pages that lie in the store of these files. */
} fw_catalog_options;

/* The result does not depend on the order of the releases or of their assets. */
FW_MUST_USE fw_catalog fw_catalog_make(const fw_releases *releases, fw_catalog_options options);
void fw_catalog_clear(fw_catalog *catalog);
