#include "fawheel/source/branch.h"

#include <string.h>

#include "git_connection.h"
#include "repository.h"

#define TIP_REF "refs/fawheel/tip"
#define NEW_REF "refs/fawheel/new"
#define MOST_TRIES 8

struct fw_branch_tip {
    git_repository *repository;
    git_commit *commit; /* Both are NULL while there is no such branch. */
    git_tree *tree;
};

typedef struct {
    const char *mirror;
    const fw_address *address;
    const char *ref;
} push_order;

static void tip_clear(fw_branch_tip *tip)
{
    git_tree_free(tip->tree);
    git_commit_free(tip->commit);
    git_repository_free(tip->repository);
}

static bool fetch_in_child(fw_child *child, const void *context, fw_error *err)
{
    const push_order *order = context;
    FW_AUTO_SESSION fw_session session = {0};
    if (!fw_session_open(&session, order->mirror, order->address, child, err))
        return false;
    const git_remote_head **heads;
    size_t count;
    FW_AUTO_GIT(remote) git_remote *remote = fw_session_list(&session, &heads, &count, err);
    if (!remote)
        return false;
    FW_AUTO_FREE char *refspec = fw_format("+%s:" TIP_REF, order->ref);
    for (size_t i = 0; i < count; i++)
        if (fw_equal(heads[i]->name, order->ref))
            return fw_session_fetch(&session, remote, refspec, err);
    git_reference_remove(session.repository, TIP_REF);
    return true;
}

static int on_sent(unsigned int done, unsigned int total, size_t bytes, void *session)
{
    (void)bytes;
    fw_child_report(((fw_session *)session)->child, done, total);
    return 0;
}

/* A server's refusal is no failure of the push itself, and arrives only here. */
static int on_verdict(const char *ref, const char *refusal, void *session)
{
    (void)ref, (void)session;
    if (refusal)
        git_error_set_str(GIT_ERROR_REFERENCE, refusal);
    return refusal ? GIT_ERROR : 0;
}

static bool push_in_child(fw_child *child, const void *context, fw_error *err)
{
    const push_order *order = context;
    FW_AUTO_SESSION fw_session session = {0};
    if (!fw_session_open(&session, order->mirror, order->address, child, err))
        return false;
    FW_AUTO_GIT(remote) git_remote *remote = fw_session_connect(&session, GIT_DIRECTION_PUSH, err);
    git_push_options options = {.version = GIT_PUSH_OPTIONS_VERSION,
                                .pb_parallelism = 1,
                                .callbacks = session.options.callbacks,
                                .proxy_opts = session.options.proxy_opts};
#if FW_GIT_AT_LEAST(4, 0)
    options.follow_redirects = session.options.follow_redirects;
#endif
    options.callbacks.push_transfer_progress = on_sent;
    options.callbacks.push_update_reference = on_verdict;
    FW_AUTO_FREE char *refspec = fw_format(NEW_REF ":%s", order->ref);
    return remote &&
           fw_session_ok(&session, git_remote_push(remote, &(git_strarray){&refspec, 1}, &options),
                         err);
}

static bool read_tip(const push_order *order, const fw_source_request *request, fw_branch_tip *tip,
                     fw_error *err)
{
    git_oid id;
    fw_session_tidy(order->mirror);
    return fw_child_run(fetch_in_child, order, "fetching", request, err) &&
           fw_git_ok(git_repository_open_bare(&tip->repository, order->mirror), err) &&
           (git_reference_name_to_id(&id, tip->repository, TIP_REF) < 0 ||
            (fw_git_ok(git_commit_lookup(&tip->commit, tip->repository, &id), err) &&
             fw_git_ok(git_commit_tree(&tip->tree, tip->commit), err)));
}

char *fw_branch_read(const fw_branch_tip *tip, const char *path)
{
    FW_AUTO_GIT(tree_entry) git_tree_entry *entry = NULL;
    FW_AUTO_GIT(blob) git_blob *blob = NULL;
    if (!tip->tree || git_tree_entry_bypath(&entry, tip->tree, path) < 0 ||
        git_blob_lookup(&blob, tip->repository, git_tree_entry_id(entry)) < 0)
        return NULL;
    return fw_copy_n(git_blob_rawcontent(blob), (size_t)git_blob_rawsize(blob));
}

static bool stage(const fw_branch_tip *tip, git_index *index, const char *path, const json_t *text,
                  fw_error *err)
{
    const git_index_entry *old = git_index_get_bypath(index, path, 0);
    if (json_is_null(text))
        return !old || fw_git_ok(git_index_remove(index, path, 0), err);
    git_index_entry entry = {.path = path, .mode = old ? old->mode : GIT_FILEMODE_BLOB};
    return fw_git_ok(git_blob_create_from_buffer(&entry.id, tip->repository,
                                                 json_string_value(text), json_string_length(text)),
                     err) &&
           fw_git_ok(git_index_add(index, &entry), err);
}

static git_tree *changed_tree(const fw_branch_tip *tip, json_t *changes, fw_error *err)
{
    FW_AUTO_GIT(index) git_index *index = NULL;
    if (!fw_git_ok(git_index_new(&index), err) ||
        (tip->tree && !fw_git_ok(git_index_read_tree(index, tip->tree), err)))
        return NULL;
    const char *path;
    json_t *text;
    json_object_foreach (changes, path, text)
        if (!stage(tip, index, path, text, err))
            return NULL;
    git_oid id;
    git_tree *tree = NULL;
    if (fw_git_ok(git_index_write_tree_to(&id, index, tip->repository), err))
        fw_git_ok(git_tree_lookup(&tree, tip->repository, &id), err);
    return tree;
}

/* As git has it: the variables, then the user's configuration. */
static int sign(git_repository *repository, git_signature **signature)
{
    const char *name = fw_getenv("GIT_AUTHOR_NAME");
    const char *email = fw_getenv("GIT_AUTHOR_EMAIL");
    if (!name && !email && git_signature_default(signature, repository) == 0)
        return 0;
    return git_signature_now(signature, name ? name : "fawheel", email ? email : "fawheel@invalid");
}

/* Leaves `commit` NULL if the changes change nothing. */
static bool make_commit(const fw_branch_tip *tip, const fw_branch_update *update, char **commit,
                        fw_error *err)
{
    FW_AUTO_JSON json_t *changes = update->edit(update->context, tip, err);
    FW_AUTO_GIT(tree) git_tree *tree = changes ? changed_tree(tip, changes, err) : NULL;
    if (!tree || (tip->tree && git_oid_equal(git_tree_id(tree), git_tree_id(tip->tree))))
        return tree != NULL;
    FW_AUTO_GIT(signature) git_signature *author = NULL;
    /* Whether this array's commits are const differs between versions of libgit2. */
    void *parents = (const git_commit *[]){tip->commit};
    git_oid id;
    git_reference_remove(tip->repository, NEW_REF);
    if (!fw_git_ok(sign(tip->repository, &author), err) ||
        !fw_git_ok(git_commit_create(&id, tip->repository, NEW_REF, author, author, NULL,
                                     update->message, tree, tip->commit != NULL, parents),
                   err))
        return false;
    *commit = fw_copy(git_oid_tostr_s(&id));
    return true;
}

/* A failed push is tried again only if the branch has moved, which shows that it lost a race. */
static bool push(const push_order *order, const fw_branch_update *update,
                 const fw_source_request *request, char **commit, fw_error *err)
{
    git_oid last = {{0}};
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        FW_AUTO(tip_clear) fw_branch_tip tip = {0};
        FW_AUTO_FREE char *made = NULL;
        if (!read_tip(order, request, &tip, err))
            return false;
        git_oid base = tip.commit ? *git_commit_id(tip.commit) : (git_oid){{0}};
        if (tries && git_oid_equal(&base, &last))
            return fw_error_hint(err, "check that the login may write, and that no rule protects "
                                      "the branch");
        last = base;
        fw_error_clear(err);
        if (!make_commit(&tip, update, &made, err))
            return false;
        if (!made || fw_child_run(push_in_child, order, "pushing", request, err)) {
            *commit = FW_STEAL(made);
            return true;
        }
    }
    return fw_error_hint(err, "others keep pushing to the branch; run the command again");
}

static bool ensure_mirror(const fw_cache_entry *mirror, fw_error *err)
{
    FW_AUTO_GIT(repository) git_repository *repository = NULL;
    return git_repository_open_bare(&repository, mirror->path) == 0 ||
           fw_repository_create_mirror(mirror, err);
}

bool fw_branch_push(const fw_branch_update *update, char **commit, fw_error *err)
{
    const fw_source_request request = {.idle_seconds = FW_SOURCE_IDLE_SECONDS,
                                       .cancel = update->cancel};
    FW_AUTO_ADDRESS fw_address address = fw_address_parse(update->remote);
    FW_AUTO_FREE char *ref = fw_format("refs/heads/%s", update->branch);
    FW_AUTO_FREE char *key = fw_format("%s %s", address.url, ref);
    FW_AUTO_ENTRY fw_cache_entry mirror = FW_NO_ENTRY;
    *commit = NULL;
    git_libgit2_init();
    bool valid = git_reference_is_valid_name(ref) && *update->branch != '-' &&
                 !fw_equal(update->branch, "HEAD");
    if (!valid)
        fw_fail(err, FW_ERROR_USAGE, "that is not a valid name for a branch");
    bool pushed = valid && fw_cache_claim(&mirror, "git", key, &request, err) &&
                  ensure_mirror(&mirror, err) &&
                  push(&(push_order){mirror.path, &address, ref}, update, &request, commit, err);
    git_libgit2_shutdown();
    return pushed || fw_error_wrap(err, "pushing to %s of %s", update->branch, address.url) ||
           fw_address_redact_error(err);
}
