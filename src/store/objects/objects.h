/* Object storage: bytes under keys such as "whl/index.html". A folder, a bucket and a web server
 * each fill one table of it, and the rest of this folder makes a store of that.
 *
 * Calls block, may come from several threads, and wait out passing faults. */
#pragma once

#include "store/common.h"

/* Changes with an object's bytes. Where it is their MD5, they need not be read to compare them. */
typedef struct {
    char text[128];
} fw_object_version;

/* All zeroes is an object that does not exist. */
typedef struct {
    bool exists;
    int64_t size;
    fw_object_version version;
} fw_object;

/* What to put: `text`, or else the file `fd`. */
typedef struct {
    const char *text;
    int fd;
    int64_t size;
    fw_digest sha256;
    fw_object_version md5;
    fw_put_progress *progress; /* May be NULL. */
    void *context;
} fw_content;

fw_content fw_content_of_text(const char *text);
/* Fills in the size and the hashes of `fd`. */
FW_MUST_USE bool fw_content_measure(fw_content *content, const fw_cancel *cancel, fw_error *err);

typedef struct fw_objects fw_objects;
typedef void fw_object_visitor(void *context, const char *key, const fw_object *object);

typedef struct {
    const char *scheme; /* How its addresses begin. */
    /* Sets `name`, `url` and `own`, and sends nothing. `suffix` is "" or a subfolder's "/NAME". */
    bool (*open)(fw_objects *self, const char *address, const char *suffix, fw_error *err);
    void (*close)(void *own); /* May be NULL. */
    /* Without a `sink` it reads no bytes, and need not tell the version. */
    bool (*get)(fw_objects *self, const char *key, fw_asset_sink *sink, void *context,
                fw_object *object, fw_error *err);

    /* The rest are NULL where nothing can be listed or written. */

    /* `prefix` is a key, or a folder's with a final slash. Other keys may come too. */
    bool (*list)(fw_objects *self, const char *prefix, bool with_versions, fw_object_visitor *visit,
                 void *context, fw_error *err);
    /* Finds out what would stop a put, and stores nothing. */
    bool (*check)(fw_objects *self, fw_error *err);
    /* Whole or not at all. With `expected`, only if the key still has that; else it sets `lost`,
     * which an earlier try of this very call may have caused. */
    bool (*put)(fw_objects *self, const char *key, const fw_content *content,
                const fw_object *expected, bool *lost, fw_error *err);
    /* A key that is gone already is no failure. */
    bool (*remove)(fw_objects *self, const char *key, fw_error *err);
} fw_objects_ops;

struct fw_objects {
    fw_store store;
    const fw_objects_ops *ops;
    fw_store_options options; /* Without its address. */
    double wait_scale;
    atomic_bool answered; /* The server has, at least once. */
    char *url;            /* Of its top, for people: with no login or final slash. */
    void *own;
};

extern const fw_objects_ops fw_folder_objects, fw_s3_objects, fw_web_objects;

/* `key` percent-encoded, but for its slashes. */
FW_MUST_USE char *fw_key_escape(const char *key);
/* The object's address for people, for the caller to free. */
FW_MUST_USE char *fw_object_url(const fw_objects *self, const char *key);
/* Reads the object, and says whether it exists with this SHA-256. */
FW_MUST_USE bool fw_object_has_digest(fw_objects *self, const char *key, fw_digest digest,
                                      bool *same, fw_error *err);
/* Waits a moment after the given number of conditional puts were lost, or gives up. */
FW_MUST_USE bool fw_objects_yield(const fw_objects *self, int losses, fw_error *err);
