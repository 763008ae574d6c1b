/* Files and folders on the host. Errors name the path. */
#pragma once

#include <sys/types.h>

#include "fawheel/base/error.h"
#include "fawheel/base/text.h"

bool fw_is_file(const char *path);
bool fw_is_folder(const char *path);
/* The bytes that can still be written there; -1 if that cannot be seen. */
int64_t fw_free_space(const char *path);
/* The part after the last slash, borrowed. */
const char *fw_base_name(const char *path);

/* Appends the file to `content`; "-" is standard input. More than `limit` bytes is an error. */
FW_MUST_USE bool fw_file_read(const char *path, size_t limit, fw_text *content, fw_error *err);
/* The text of the small file whose path is `path` and `suffix`, or NULL. The caller frees it. */
FW_MUST_USE char *fw_read_beside(const char *path, const char *suffix);
/* Replaces the file at once: readers see the old content or the new. */
FW_MUST_USE bool fw_file_write(const char *path, const void *bytes, size_t length, fw_error *err);
/* The same for a file that can be made again: does not wait for the disk, and leaves the file
 * alone if it has this text. */
FW_MUST_USE bool fw_file_refresh(const char *path, const char *text, bool *changed, fw_error *err);
/* Like `mv`, between file systems too; `to` appears whole. */
FW_MUST_USE bool fw_file_move(const char *from, const char *to, fw_error *err);
/* An fw_read_function whose context points at a descriptor. */
FW_MUST_USE ssize_t fw_read_fd(void *fd, void *buffer, size_t size, fw_error *err);
/* Writes every byte; on false, errno says why. */
FW_MUST_USE bool fw_write_all(int fd, const void *bytes, size_t length);

/* Like `mkdir -p`. */
FW_MUST_USE bool fw_folder_make(const char *path, fw_error *err);
/* Appends the names in the folder, sorted. */
FW_MUST_USE bool fw_folder_list(const char *path, fw_strings *names, fw_error *err);
/* Like `rm -rf`; follows no symbolic link. */
void fw_tree_remove(const char *path);

/* The path of `name` in fawheel's XDG cache, for the caller to free; NULL if there is no home. */
FW_MUST_USE char *fw_cache_path(const char *name);
/* The same for a folder, which it makes. */
FW_MUST_USE char *fw_cache_folder(const char *name, fw_error *err);

/* Opens an empty file that has no name, and so ends with its descriptor; or gives -1. It lies in
 * that cache, because /tmp is often small and in memory. */
FW_MUST_USE int fw_scratch_file(fw_error *err);

/* A text as a file in memory, for what reads only files. Programs that this one starts can open its
 * `path` too. */
typedef struct {
    int fd;
    char path[32];
} fw_memory_file;

#define FW_AUTO_MEMORY_FILE FW_AUTO(fw_memory_file_close)
FW_MUST_USE fw_memory_file fw_memory_file_of(const char *text);
void fw_memory_file_close(const fw_memory_file *file);

/* Opens `path` with `flags` and takes flock()'s `operation` on it. Gives the descriptor that holds
 * the lock, or -1. */
FW_MUST_USE int fw_open_locked(const char *path, int flags, int operation);

/* For FW_AUTO; a negative descriptor is left alone. */
void fw_close_fd(const int *fd);
