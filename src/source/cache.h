/* The source cache. An entry is a file or folder NAME, which appears by a rename from NAME.part
 * and is guarded by a flock on NAME.lock. The lock file's time is the entry's last use. */
#pragma once

#include "fawheel/base/memory.h"
#include "fawheel/source/request.h"

typedef struct {
    char *path;
    char *partial_path;
    char *lock_path;
    int lock; /* Negative when not held. */
} fw_cache_entry;

#define FW_AUTO_ENTRY FW_AUTO(fw_cache_entry_clear)
#define FW_NO_ENTRY ((fw_cache_entry){.lock = -1})

/* Waits for sole use of the entry for `key`, which may or may not exist yet. */
FW_MUST_USE bool fw_cache_claim(fw_cache_entry *entry, const char *kind, const char *key,
                                const fw_source_request *request, fw_error *err);

/* Writes an entry's content to `fd`. */
typedef bool fw_cache_filler(void *context, int fd, fw_error *err);

/* Takes a shared lock on the file for `key`. If it is missing, one process calls `fill`. */
FW_MUST_USE bool fw_cache_share(fw_cache_entry *entry, const char *kind, const char *key,
                                fw_cache_filler *fill, void *context,
                                const fw_source_request *request, fw_error *err);

void fw_cache_entry_clear(fw_cache_entry *entry);
