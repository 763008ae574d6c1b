/* libgit2 in this project's idiom. */
#pragma once

#include <git2.h>

#include "fawheel/base/error.h"
#include "fawheel/base/text.h"

#define FW_GIT_AT_LEAST(minor, revision) \
    (LIBGIT2_VER_MAJOR * 10000 + LIBGIT2_VER_MINOR * 100 + LIBGIT2_VER_REVISION >= \
     10000 + (minor)*100 + (revision))

#if FW_GIT_AT_LEAST(8, 0)
#include <git2/sys/errors.h>
#endif

#define FW_MIRRORED_HEAD "refs/newest"

#define FW_AUTO_GIT(type) FW_AUTO(fw_git_release_##type)

#define FW_GIT_RELEASER(type) \
    static inline void fw_git_release_##type(git_##type **object) \
    { \
        git_##type##_free(*object); \
    }

FW_GIT_RELEASER(blob)
FW_GIT_RELEASER(commit)
FW_GIT_RELEASER(config)
FW_GIT_RELEASER(config_iterator)
FW_GIT_RELEASER(index)
FW_GIT_RELEASER(object)
FW_GIT_RELEASER(remote)
FW_GIT_RELEASER(repository)
FW_GIT_RELEASER(signature)
FW_GIT_RELEASER(tree)
FW_GIT_RELEASER(tree_entry)

/* True if `status` is no error; else false with libgit2's message. */
bool fw_git_ok(int status, fw_error *err);

/* Each call needs its git_libgit2_shutdown(), also after a failure. */
FW_MUST_USE bool fw_git_start(fw_error *err);

/* Whether `ref` is 7 to 40 hexadecimal digits. Anything else is a tag. */
bool fw_git_names_commit(const char *ref);
/* Whether the repository has the tag or commit `ref`, and which commit that is. */
bool fw_git_resolve(git_repository *repository, const char *ref, git_oid *commit);
/* Fails for want of `ref`. `tags` are those that exist, and get sorted. */
bool fw_git_fail_missing(const char *ref, fw_strings *tags, fw_error *err);
