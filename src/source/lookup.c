#include "fawheel/source/lookup.h"

#include <string.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "fetch.h"
#include "from_git.h"
#include "listing.h"
#include "pypi.h"
#include "repository.h"
#include "versions.h"

#define TAGS "refs/tags/"

static fw_source_request with_defaults(const fw_source_request *request)
{
    fw_source_request complete = *request;
    complete.idle_seconds = FW_SOURCE_IDLE_SECONDS;
    return complete;
}

/* An object: by each ref's full name, its id. A tag's commit is under the name with "^{}". */
static json_t *list_refs(const fw_address *address, const fw_source_request *request, fw_error *err)
{
    FW_AUTO_ENTRY fw_cache_entry mirror = FW_NO_ENTRY;
    FW_AUTO_FREE char *text =
        fw_git_start(err) && fw_cache_claim(&mirror, "git", address->url, request, err) &&
                (fw_is_folder(mirror.path) || fw_repository_create_mirror(&mirror, err))
            ? fw_git_list_refs(mirror.path, address, request, err)
            : NULL;
    git_libgit2_shutdown();
    if (!text) {
        fw_error_wrap(err, "reading the tags and branches of %s", address->url);
        return NULL;
    }
    json_t *refs = json_object();
    FW_AUTO_STRINGS fw_strings lines = {0};
    fw_strings_split(&lines, text, "\n");
    FW_EACH (line, lines)
        if (strlen(*line) > GIT_OID_HEXSZ)
            json_object_set_new(refs, *line + GIT_OID_HEXSZ + 1,
                                json_stringn(*line, GIT_OID_HEXSZ));
    return refs;
}

static bool is_git(const fw_address *address)
{
    FW_AUTO_FREE char *path = fw_address_path(address);
    FW_AUTO_FREE char *inside = fw_format("%s/.git", path ? path : "");
    FW_AUTO_FREE char *bare = fw_format("%s/objects/info", path ? path : "");
    return !fw_equal(address->url, "pypi") &&
           (!path || access(inside, F_OK) == 0 || fw_is_folder(bare));
}

static void add_release(fw_strings *releases, const char *version)
{
    if (version && fw_is_final_release(version) && !fw_strings_contain(releases, version))
        fw_strings_add(releases, version);
}

bool fw_source_releases(const fw_source_request *request, const char *tag_prefix,
                        fw_strings *releases, fw_error *err)
{
    const fw_source_request complete = with_defaults(request);
    FW_AUTO_ADDRESS fw_address address = fw_address_parse(request->location);
    FW_AUTO_STRINGS fw_strings links = {0};
    if (fw_equal(address.url, "pypi") && !fw_source_page_links(request, NULL, &links, err))
        return false;
    FW_EACH (link, links) {
        FW_AUTO_FREE char *version = fw_listing_sdist_version(*link, request->project);
        add_release(releases, version);
    }
    FW_AUTO_JSON json_t *refs =
        is_git(&address) ? list_refs(&address, &complete, err) : json_object();
    FW_AUTO_FREE char *start = fw_format(TAGS "%s", tag_prefix);
    FW_EACH_MEMBER (name, id, refs)
        add_release(releases, fw_starts_with(name, start) ? name + strlen(start) : NULL);
    if (!refs)
        fw_address_redact_error(err);
    return refs;
}

static char *find_commit(const fw_address *address, const fw_source_request *request, fw_error *err)
{
    /* In git's own order. */
    static const char *const forms[][2] = {{"", "^{}"},   {"", ""},   {"refs/", ""},
                                           {TAGS, "^{}"}, {TAGS, ""}, {"refs/heads/", ""}};
    if (!is_git(address)) {
        fw_fail(err, FW_ERROR_USAGE, "the source %s is not a git repository", address->url);
        fw_error_hint(err, "set `source` to one");
        return NULL;
    }
    FW_AUTO_JSON json_t *refs = list_refs(address, request, err);
    for (size_t i = 0; refs && i < FW_COUNT(forms); i++) {
        FW_AUTO_FREE char *name = fw_format("%s%s%s", forms[i][0], request->ref, forms[i][1]);
        if (fw_json_string(refs, name))
            return fw_copy(fw_json_string(refs, name));
    }
    if (!refs || fw_git_names_commit(request->ref))
        return refs ? fw_git_find_commit(address, request, err) : NULL;
    FW_ARRAY(const char *) names = {0};
    FW_EACH_MEMBER (name, id, refs)
        if (fw_starts_with(name, TAGS) || fw_starts_with(name, "refs/heads/"))
            *FW_APPEND(names) = strchr(name + strlen("refs/"), '/') + 1;
    const char *nearest = fw_nearest(request->ref, names.items, names.count);
    fw_fail(err, FW_ERROR_FAILED, "%s has no branch or tag %s", address->url, request->ref);
    if (nearest)
        fw_error_hint(err, "did you mean %s?", nearest);
    else
        fw_error_hint(err, "check the name and `source`; a hash needs at least 7 digits");
    fw_free_pointer(&names.items);
    return NULL;
}

char *fw_source_commit(const fw_source_request *request, fw_error *err)
{
    const fw_source_request complete = with_defaults(request);
    FW_AUTO_ADDRESS fw_address address = fw_address_parse(request->location);
    char *commit = find_commit(&address, &complete, err);
    if (!commit)
        fw_address_redact_error(err);
    return commit;
}

bool fw_source_page_links(const fw_source_request *request, const char *url, fw_strings *links,
                          fw_error *err)
{
    const fw_source_request complete = with_defaults(request);
    return fw_pypi_page_links(&complete, url, links, err);
}
