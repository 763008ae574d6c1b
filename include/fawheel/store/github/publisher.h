/* Putting files into the release of one tag, without ever losing an asset that is there. */
#ifndef FAWHEEL_STORE_GITHUB_PUBLISHER_H
#define FAWHEEL_STORE_GITHUB_PUBLISHER_H

#include <stdint.h>

#include "fawheel/base/json.h"
#include "fawheel/base/sha256.h"
#include "fawheel/base/text.h"
#include "fawheel/store/github/releases.h"

#define FW_LONGEST_NOTES 125000
/* Ends the name of a file that has arrived, and waits to take its place. */
#define FW_STAGED_SUFFIX ".fawheel-new"

/* The release's new notes, for the caller to free; NULL if they are up to date. `planned` has the
 * names of the wheels that the run was to publish. */
typedef char *fw_notes_writer(const fw_release *release, const fw_strings *planned);

/* Borrowed only while the publisher opens. */
typedef struct {
    const char *tag;
    bool clobber; /* Replace an asset that has the same name and other bytes. */
    bool draft;   /* If the release has to be made, make it a draft. */
    bool aside;   /* It is not for people: a prerelease, or a draft if it might be immutable. */
    bool dry_run; /* Only read; results tell what would happen. */
    fw_notes_writer *write_notes; /* NULL leaves the notes alone. */

    const fw_strings *planned_names; /* The file names to come; may be NULL. */
    size_t planned_unnamed;          /* Further files, whose names are not known yet. */
} fw_publisher_options;

typedef struct fw_publisher fw_publisher;

/* Finds out now what would stop an upload later: a missing or refused token, a missing
 * permission (both FW_ERROR_UNREACHABLE), an invalid tag (FW_ERROR_USAGE), an immutable release,
 * or no room for the planned files. Creates nothing. `github` must outlive the publisher. */
FW_MUST_USE fw_publisher *fw_publisher_open(fw_github *github, const fw_publisher_options *options,
                                            fw_error *err);
/* For FW_AUTO; accepts a pointer to NULL. */
void fw_publisher_free(fw_publisher **publisher);

typedef enum {
    FW_PUBLISH_UPLOADED,
    FW_PUBLISH_SKIPPED, /* The release has these bytes under this name already. */
    FW_PUBLISH_REPLACED,
} fw_publish_outcome;

/* "uploaded", "skipped" or "replaced". */
const char *fw_publish_outcome_name(fw_publish_outcome outcome);

/* All zeroes is empty. */
typedef struct {
    fw_publish_outcome outcome;
    int64_t size;
    fw_digest sha256;
    char *download_url; /* NULL for a file that a dry run would upload. */
    bool draft;         /* The release is a draft, so the URL will not last. */
} fw_published;

#define FW_AUTO_PUBLISHED FW_AUTO(fw_published_clear)
void fw_published_clear(fw_published *published);

/* `sent` starts again from 0 when an upload is retried. */
typedef void fw_publish_progress(void *context, int64_t sent, int64_t total);

/* Makes the release hold the file under its base name; the first upload creates the release.
 * Threads may call this at once, and take turns. `progress` may be NULL. After an
 * FW_ERROR_FAILED other files can still go; after an FW_ERROR_UNREACHABLE they hardly will.
 * Whatever a killed run left half done for this name is mended first. */
FW_MUST_USE bool fw_publish(fw_publisher *publisher, const char *path,
                            fw_publish_progress *progress, void *context, fw_published *published,
                            fw_error *err);

typedef struct {
    char *path;
    fw_digest sha256; /* What its bytes were when they were checked; empty for any. */
    fw_published published;
} fw_build_file;

/* A plain wheel and its twins. It owns `files` and `removed`, and borrows the rest. */
typedef struct {
    FW_ARRAY(fw_build_file) files; /* At least one; the plain wheel comes first. */
    /* Lists all the build's wheels, and goes into the release's records if it has a format.
     * May be NULL. */
    const json_t *record;
    bool (*same_cell)(const char *name, const char *other); /* NULL: there are no twins. */
    fw_publish_progress *progress;                          /* May be NULL. */
    void *context;
    fw_strings removed; /* The names of an earlier build's twins that this one lacks. */
} fw_build_files;

/* What to tell the user of each name in `removed`. */
#define FW_TWIN_REMOVED "%s is of an earlier build, so --clobber removes it from the release"

#define FW_AUTO_BUILD_FILES FW_AUTO(fw_build_files_clear)
void fw_build_files_clear(fw_build_files *build);

/* Like fw_publish(), for files that are added, replaced or refused together. Fills each
 * `published`, and `removed`. */
FW_MUST_USE bool fw_publish_build(fw_publisher *publisher, fw_build_files *build, fw_error *err);

/* Whether the release had such an asset when it was last read. */
bool fw_publisher_has(fw_publisher *publisher, const char *name);
/* Deletes an asset of the release; one that is gone already is no failure. */
FW_MUST_USE bool fw_publisher_delete(fw_publisher *publisher, int64_t asset_id, fw_error *err);

/* Once all files have gone: brings the notes and the files of github/ledger.h up to date from a
 * fresh listing, together with what other writers have put there. Makes no release. */
FW_MUST_USE bool fw_publisher_finish(fw_publisher *publisher, fw_error *err);

/* Makes the release now, unless it exists. */
FW_MUST_USE bool fw_publisher_create(fw_publisher *publisher, fw_error *err);
/* Finishes the release, and publishes it if it is a draft. Sets `page_url`, for the caller to
 * free. That there is no release is a failure. */
FW_MUST_USE bool fw_publisher_release(fw_publisher *publisher, char **page_url, fw_error *err);

/* The checks of fw_publish() that need no request: a readable file, of a size that GitHub takes
 * and with a name that it keeps. */
FW_MUST_USE bool fw_publish_check_file(const char *path, fw_error *err);

#endif
