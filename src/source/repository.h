/* A repository that holds a wanted commit: the cached mirror of a remote one, or a local one,
 * which is read in place so that it can never be out of date. */
#pragma once

#include "address.h"
#include "cache.h"
#include "libgit.h"

typedef struct {
    git_repository *git;
    git_oid commit;
    fw_cache_entry mirror; /* Claimed; to rule out deadlock, open one repository at a time. */
} fw_repository;

/* Finds the tag or commit `ref`, and fetches it if it must. Errors name the address. */
FW_MUST_USE fw_repository *fw_repository_open(const fw_address *address, const char *ref,
                                              const fw_source_request *request, fw_error *err);
void fw_repository_close(fw_repository **repository);

/* Puts an empty bare repository in the claimed entry's place. */
FW_MUST_USE bool fw_repository_create_mirror(const fw_cache_entry *mirror, fw_error *err);
