#include "libgit.h"

#include <string.h>

#include "fawheel/http/url.h"
#include "fawheel/source/request.h"
#include "versions.h"

#define SHORTEST_COMMIT 7

bool fw_git_ok(int status, fw_error *err)
{
    if (status >= 0)
        return true;
    /* The message may quote a URL from a proxy variable or from git's configuration. */
    const git_error *last = git_error_last();
    FW_AUTO_FREE char *message = fw_url_without_credentials(last ? last->message : "unknown cause");
    return fw_fail(err, FW_ERROR_FAILED, "%.*s", (int)strcspn(message, "\r\n"), message);
}

bool fw_git_start(fw_error *err)
{
    int status = git_libgit2_init();
#if FW_GIT_AT_LEAST(4, 3) || (FW_GIT_AT_LEAST(3, 1) && !FW_GIT_AT_LEAST(4, 0))
    /* These versions check a repository's owner, for fear of hooks and the like, which libgit2
     * never runs. That would only refuse a checkout that is mounted into a container. */
    if (status >= 0)
        status = git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
#endif
    return fw_git_ok(status, err);
}

bool fw_git_names_commit(const char *ref)
{
    size_t digits = strspn(ref, "0123456789abcdefABCDEF");
    return ref[digits] == '\0' && digits >= SHORTEST_COMMIT && digits <= GIT_OID_HEXSZ;
}

static bool look_up(git_repository *repository, const char *ref, git_object **object)
{
    git_oid id;
    if (fw_git_names_commit(ref))
        return git_oid_fromstrp(&id, ref) == 0 &&
               git_object_lookup_prefix(object, repository, &id, strlen(ref), GIT_OBJECT_ANY) == 0;
    if (fw_equal(ref, FW_GIT_HEAD))
        return git_revparse_single(object, repository, FW_MIRRORED_HEAD) == 0 ||
               git_revparse_single(object, repository, ref) == 0;
    FW_AUTO_FREE char *tag = fw_format("refs/tags/%s", ref);
    return git_reference_name_to_id(&id, repository, tag) == 0 &&
           git_object_lookup(object, repository, &id, GIT_OBJECT_ANY) == 0;
}

bool fw_git_resolve(git_repository *repository, const char *ref, git_oid *commit)
{
    FW_AUTO_GIT(object) git_object *named = NULL, *peeled = NULL;
    if (!look_up(repository, ref, &named) || git_object_peel(&peeled, named, GIT_OBJECT_COMMIT) < 0)
        return false;
    *commit = *git_object_id(peeled);
    return true;
}

bool fw_git_fail_missing(const char *ref, fw_strings *tags, fw_error *err)
{
    if (fw_git_names_commit(ref)) {
        fw_fail(err, FW_ERROR_FAILED, "there is no commit %s", ref);
        return fw_error_hint(err, "check that the commit is in this repository and not only in "
                                  "a fork or clone, and give all of its 40 digits");
    }
    fw_fail(err, FW_ERROR_FAILED, "there is no tag %s", ref);
    if (tags->count == 0)
        return fw_error_hint(err, "the repository has no tags; add one, or name a commit");
    FW_AUTO_FREE char *near = fw_versions_near(ref, tags);
    return fw_error_hint(err, "the nearest tags are %s", near);
}
