/* Publishing builds in the release of one tag, with its checksums, records and notes; or in a store
 * without releases, with its pages. */
#pragma once

#include "fawheel/base/signing.h"
#include "fawheel/project/facts.h"
#include "fawheel/store/store.h"

typedef struct {
    fw_writer_options release;
    bool write_notes;
    bool sidecars; /* In a release too, where room is scarce. Signing puts the provenance anyway. */
    /* These are borrowed for the publisher's life, and may be NULL. */
    const fw_signing *signing;
    const fw_facts *facts; /* For the pages. */
} fw_publisher_options;

typedef struct fw_publisher fw_publisher;

/* Checks what fw_writer_open() does. `store` must outlive the publisher. */
FW_MUST_USE fw_publisher *fw_publisher_open(fw_store *store, const fw_publisher_options *options,
                                            fw_error *err);
/* For FW_AUTO; accepts a pointer to NULL. */
void fw_publisher_close(fw_publisher **publisher);

/* Borrowed. */
fw_writer *fw_publisher_writer(const fw_publisher *publisher);

/* What to tell the user of each name in a put's `removed`. */
#define FW_TWIN_REMOVED "%s is of an earlier build, so --clobber removes it from the release"

/* Like fw_writer_put(), for any thread. `record` lists all the build's wheels, and goes into the
 * release's records if it has a format. It may be NULL. */
FW_MUST_USE bool fw_publisher_put(fw_publisher *publisher, fw_put *put, const json_t *record,
                                  fw_error *err);

/* Brings a store's pages up to date, and adds their number to `changed`. Does nothing for a
 * release. `settings` may be NULL, or has any of "title", "base_url" and "torch_index" to keep from
 * now on. For any thread. */
FW_MUST_USE bool fw_publisher_show(fw_publisher *publisher, json_t *settings, size_t *changed,
                                   fw_error *err);

/* Once all files have gone: does that, or brings the checksums, records and notes up to date from a
 * fresh listing, together with what other writers have put there. Makes no release. */
FW_MUST_USE bool fw_publisher_finish(fw_publisher *publisher, fw_error *err);
/* Finishes the release, and publishes it if it is a draft. That there is none is a failure. */
FW_MUST_USE bool fw_publisher_release(fw_publisher *publisher, fw_error *err);
