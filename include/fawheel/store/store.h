/* The seam to where wheels and packs are published: a repository on GitHub or on a server with its
 * API, a folder, or an S3 bucket. A store knows none of fawheel's formats.
 *
 * Calls block, may come from several threads, and wait out rate limits and passing faults. A store
 * that stays unreachable or refuses the token is an FW_ERROR_UNREACHABLE. No message holds a token.
 * tests/contract/test_store.py holds each back end to this. */
#pragma once

#include "fawheel/base/json.h"
#include "fawheel/store/release.h"
#include "fawheel/term/progress.h"

typedef struct fw_store_ops fw_store_ops;

/* Its description, for callers to read. All texts but the name may be NULL. */
typedef struct {
    const fw_store_ops *ops;
    char *name; /* "OWNER/NAME", or an address without its login. */
    /* A repository has releases, with drafts, notes, shared files and little room. Any other store
     * shows as one release whose tag is the store's name, and keeps pages. */
    bool has_releases;
    const char *token_variable; /* Where its token came from. */
    char *git_url;              /* Of the repository that goes with it. It holds the token. */
    char *pages_url;            /* Where that repository's pages are served by default. */
} fw_store;

typedef enum {
    FW_STORE_REPOSITORY, /* The address is OWNER/NAME. */
    FW_STORE_OF_WHEELS,  /* It is a folder, s3://BUCKET/PREFIX or, for reading, a web address. */
    FW_STORE_OF_PACKS,   /* The same. They lie apart, so one address can serve both. */
} fw_store_kind;

typedef struct {
    const char *address;     /* Copied. */
    const fw_cancel *cancel; /* May be NULL; must outlive the store. */
    /* Called before each wait for a rate limit or a retry, on the waiting thread. May be NULL. */
    void (*on_wait)(void *context, double seconds, const char *reason);
    void *context;
    fw_store_kind kind;
    void (*on_warning)(void *context, const char *text); /* May be NULL. */
} fw_store_options;

/* Reads the server and the token from the environment (see docs/publishing.md), and sends nothing.
 * A malformed address or token is an FW_ERROR_USAGE. */
FW_MUST_USE fw_store *fw_store_open(const fw_store_options *options, fw_error *err);
/* For FW_AUTO; accepts a pointer to NULL. */
void fw_store_close(fw_store **store);

/* Appends every release with its assets, newest first. Drafts are among them if it may be written.
 */
FW_MUST_USE bool fw_store_list(fw_store *store, fw_releases *releases, fw_error *err);
/* The same from a saved listing: one array, or the pages that `gh api --paginate` prints. Errors
 * are FW_ERROR_USAGE. */
FW_MUST_USE bool fw_releases_read_file(const char *path, fw_releases *releases, fw_error *err);

/* Replaces the content of `fd` with the asset's, and gives the digest of what came. With a
 * negative `fd` it only hashes, and needs no `row`. */
FW_MUST_USE bool fw_store_get(fw_store *store, const fw_asset *asset, int fd, fw_progress_row *row,
                              fw_digest *digest, fw_error *err);

/* Sets `text` to that of a sidecar, for the caller to free; NULL if the asset has none. */
FW_MUST_USE bool fw_store_get_sidecar(fw_store *store, const fw_release *release,
                                      const fw_asset *asset, fw_sidecar sidecar, char **text,
                                      fw_error *err);

/* A small text file that many writers keep up to date, as one listing shows it. */
typedef struct fw_shared_view fw_shared_view;
struct fw_shared_view {
    fw_strings copies; /* Oldest first. Writers that raced or were killed leave several. */
    json_t *wheels;    /* The release's: by name, the SHA-256, or null where it is unknown. */
    /* Whether a wheel that `wheels` lacks is gone for sure. */
    bool (*is_gone)(fw_shared_view *view, const char *name);
};

/* Fills the zeroed `view`. Only for a store that has releases. */
FW_MUST_USE bool fw_store_get_shared(fw_store *store, const fw_release *release, const char *name,
                                     fw_shared_view *view, fw_error *err);
void fw_shared_view_clear(fw_shared_view *view);

/* What can be said against putting this file there without a request, such as its size or name. */
FW_MUST_USE bool fw_store_check_file(const fw_store *store, const char *path, fw_error *err);

/* Writes to the release of one tag, and never loses a file that is there. Threads take turns. */
typedef struct {
    fw_store *store;
} fw_writer;

/* Borrowed only while the writer opens. */
typedef struct {
    const char *tag;
    bool clobber; /* Replace a file that has the same name and other bytes. */
    bool draft;   /* If the release has to be made, make it a draft. */
    bool aside;   /* It is not for people: a prerelease, or a draft if it might be immutable. */
    bool dry_run; /* Only read; results tell what would happen. */

    const fw_strings *planned_names;         /* The files to come; may be NULL. */
    size_t planned_unnamed;                  /* Further files, whose names are not known yet. */
    bool planned_sidecars[FW_SIDECAR_COUNT]; /* What each of them comes with. */
    /* Those of fw_writer_update(), in order. In a new store without releases, the files that its
     * pages would overwrite. May be NULL. */
    const fw_strings *shared_names;
} fw_writer_options;

/* Finds out now what would stop a put later: a missing or refused token, a missing permission (both
 * FW_ERROR_UNREACHABLE), an invalid tag (FW_ERROR_USAGE), an immutable release, or no room for the
 * planned files. Creates nothing. `store` must outlive the writer. */
FW_MUST_USE fw_writer *fw_writer_open(fw_store *store, const fw_writer_options *options,
                                      fw_error *err);
/* For FW_AUTO; accepts a pointer to NULL. */
void fw_writer_close(fw_writer **writer);

typedef enum {
    FW_PUT_UPLOADED,
    FW_PUT_SKIPPED, /* The release has these bytes under this name already. */
    FW_PUT_REPLACED,
} fw_put_outcome;

/* "uploaded", "skipped" or "replaced". */
const char *fw_put_outcome_name(fw_put_outcome outcome);

typedef struct {
    char *path;
    /* The texts to put beside it, or NULL. They replace those of the same bytes, but an unsigned
     * provenance never replaces a signed one. Those of other bytes go with these. */
    char *sidecars[FW_SIDECAR_COUNT];
    char *requires_python; /* May be NULL. A store without releases lists it. */
    fw_digest sha256; /* What its bytes were when they were checked; empty for any. Is filled in, */
    int64_t size;     /* as is the rest. */
    fw_put_outcome outcome;
    char *download_url; /* NULL for a file that a dry run would upload. */
    bool draft;         /* The release is a draft, so the URL will not last. */
} fw_put_file;

/* `sent` starts again from 0 when an upload is retried. */
typedef void fw_put_progress(void *context, int64_t sent, int64_t total);

/* One file, or a plain wheel and its twins. It owns `files` and `removed`, and borrows the rest. */
typedef struct {
    FW_ARRAY(fw_put_file) files; /* At least one; the plain wheel comes first. */
    const json_t *digests;       /* By name, the SHA-256 of all that build's wheels; may be NULL. */
    fw_put_progress *progress;   /* May be NULL. */
    void *context;
    fw_strings
        removed; /* Is filled with the names of an earlier build's twins that this one lacks. */
} fw_put;

#define FW_AUTO_PUT FW_AUTO(fw_put_clear)
void fw_put_clear(fw_put *put);

/* A put that was cut may leave a file under its name with this ending. The next one mends that. */
#define FW_STAGED_SUFFIX ".fawheel-new"

/* Adds, replaces or refuses the files together, under their base names. The first put makes the
 * release. After an FW_ERROR_FAILED other files can still go; after an FW_ERROR_UNREACHABLE they
 * hardly will. */
FW_MUST_USE bool fw_writer_put(fw_writer *writer, fw_put *put, fw_error *err);
/* Whether the release had this file when it was last read. */
bool fw_writer_has(fw_writer *writer, const char *name);
/* An asset that is gone already is no failure. */
FW_MUST_USE bool fw_writer_delete(fw_writer *writer, int64_t serial, fw_error *err);

typedef enum {
    FW_PART_UNKNOWN, /* It cannot be read. */
    FW_PART_USED,    /* It is merged, but its writer has more to do. */
    FW_PART_COVERED,
} fw_part_use;

/* How to bring the shared files and the notes up to date. A part is a JSON object with what one
 * writer adds. Of writers that end together, a store may let one merge the `parts` of the others.
 * Each function may be called many times. */
typedef struct {
    void *context;
    /* Sets `is_news` if the part matters even though nothing was put. */
    json_t *(*own_part)(void *context, const fw_release *release, bool *is_news);
    fw_part_use (*judge)(void *context, const json_t *part);
    /* The file's new text, "" for no file, or NULL with `err` filled. `again` says that the own
     * part has been written before. */
    char *(*merge)(void *context, const char *name, fw_shared_view *view, const json_t *parts,
                   bool again, fw_error *err);
    /* The new notes, or NULL if they are up to date. May be NULL itself. */
    char *(*notes)(void *context, const fw_release *release, const json_t *parts);
} fw_update;

/* Returns once a fresh listing calls for no change. Makes no release. Only for a store that
 * has releases. */
FW_MUST_USE bool fw_writer_update(fw_writer *writer, const fw_update *update, fw_error *err);

/* What a store without releases shows on the web. */
typedef struct {
    void *context;
    /* An object of texts, by paths that begin with one of `places`. `settings` is an object that
     * lasts from one call of fw_writer_show() to the next. It may be called many times. */
    json_t *(*make)(void *context, const fw_releases *releases, const json_t *settings);
    json_t *settings;          /* An object of those to change; may be NULL. */
    const char *const *places; /* Files, and folders with a final slash; ends with NULL. */
    const char *mark;          /* Every HTML page holds it. One that does not is someone else's. */
} fw_site;

/* Only for a store without releases. Writes the pages that differ and removes those that are no
 * longer made, until they show the store as it is; adds their number to `changed`. Then it deletes
 * the files that were replaced. With a NULL `site` it does only that. */
FW_MUST_USE bool fw_writer_show(fw_writer *writer, const fw_site *site, size_t *changed,
                                fw_error *err);

/* These two are only for a store that has releases. Makes the release now, unless it exists. */
FW_MUST_USE bool fw_writer_create(fw_writer *writer, fw_error *err);
/* Publishes the release if it is a draft, and says in `changed` whether it did. That there is none
 * is a failure. */
FW_MUST_USE bool fw_writer_publish(fw_writer *writer, bool *changed, fw_error *err);
