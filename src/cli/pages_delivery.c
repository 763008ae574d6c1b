#include "pages_delivery.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/archive/reader.h"
#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "fawheel/pages/own_files.h"
#include "fawheel/pages/section.h"
#include "fawheel/source/branch.h"

const fw_option_group fw_delivery_options = {
    "Where the pages go",
    (const fw_option[]){
        {"out", "DIR", .help = "Write them into this folder"},
        {"branch", "NAME", .help = "Commit and push them to this branch, if they have changed"},
        {"folder", "PATH", .help = "Their folder in that branch (default: its top)"},
        {"remote", "URL", .help = "The git repository to push to (default: that of --repo)"},
        {"readme", "FILE",
         .help = "Keep a table between its markers; with --branch, in the branch"},
        {0},
    },
};

static bool check_inside_branch(const fw_args *args, const char *option, fw_error *err)
{
    const char *path = fw_args_string(args, option);
    FW_AUTO_FREE char *safe = fw_archive_safe_name(path ? path : "", err);
    if (safe)
        return true;
    fw_fail(err, FW_ERROR_USAGE, "--%s %s leads out of the branch", option, path);
    return fw_error_hint(err, "give a path from the top of the repository");
}

bool fw_delivery_check(const fw_args *args, fw_error *err)
{
    if (fw_args_flag(args, "branch"))
        return check_inside_branch(args, "folder", err) &&
               check_inside_branch(args, "readme", err) &&
               ((!fw_args_flag(args, "assets") && !fw_args_flag(args, "store")) ||
                fw_args_flag(args, "repo") || fw_args_require(args, "remote", err));
    if (fw_args_flag(args, "folder") || fw_args_flag(args, "remote"))
        return fw_args_require(args, "branch", err);
    return fw_args_flag(args, "readme") || fw_args_require(args, "out", err);
}

static char *with_table(const char *path, const char *readme, const char *table, fw_error *err)
{
    FW_AUTO_FREE char *old = readme ? fw_section_read(readme) : NULL;
    if (old)
        return fw_section_write(readme, table);
    fw_fail(err, FW_ERROR_USAGE, readme ? "%s has no place for the table" : "there is no %s", path);
    fw_error_hint(err, "where the table belongs, put the lines " FW_SECTION_START
                       " and " FW_SECTION_END ", in UTF-8");
    return NULL;
}

static bool update_readme(const char *path, const char *table, size_t *changed, fw_error *err)
{
    /* A README is often a link to another, which must stay one. */
    FW_AUTO_FREE char *real = realpath(path, NULL);
    FW_AUTO_TEXT fw_text old = {0};
    if (real && !fw_file_read(real, 64 * FW_MIB, &old, err))
        return false;
    if (old.data && strlen(old.data) != old.length)
        old.data[0] = '\0';
    FW_AUTO_FREE char *text = with_table(path, old.data, table, err);
    bool differs = false;
    bool written = text && fw_file_refresh(real, text, &differs, err);
    *changed += differs;
    return written;
}

typedef struct {
    const fw_args *args;
    const json_t *pages;
    const char *table;
} edit;

static char *in_branch(const fw_args *args, const char *page, fw_error *err)
{
    const char *folder = fw_args_string(args, "folder");
    FW_AUTO_FREE char *path = fw_format("./%s/%s", folder ? folder : "", page);
    return fw_archive_safe_name(path, err);
}

static bool edit_readme(const edit *self, const fw_branch_tip *tip, json_t *changes, fw_error *err)
{
    FW_AUTO_FREE char *path = fw_archive_safe_name(fw_args_string(self->args, "readme"), err);
    FW_AUTO_FREE char *old = fw_branch_read(tip, path);
    FW_AUTO_FREE char *text = with_table(path, old, self->table, err);
    /* Unchecked, so that bytes which are not UTF-8 stay as they are. */
    return text && json_object_set_new(changes, path, json_string_nocheck(text)) == 0;
}

typedef struct {
    const fw_args *args;
    const fw_branch_tip *tip;
} branch_folder;

static char *read_in_branch(const void *context, const char *page)
{
    const branch_folder *folder = context;
    FW_AUTO_ERROR fw_error ignored = {0};
    FW_AUTO_FREE char *path = in_branch(folder->args, page, &ignored);
    return fw_branch_read(folder->tip, path);
}

static json_t *edit_branch(const void *context, const fw_branch_tip *tip, fw_error *err)
{
    const edit *self = context;
    FW_AUTO_JSON json_t *by_page =
        fw_pages_changes(self->pages, read_in_branch, &(branch_folder){self->args, tip}, err);
    if (!by_page)
        return NULL;
    FW_AUTO_JSON json_t *changes = json_object();
    FW_EACH_MEMBER (page, text, by_page) {
        FW_AUTO_FREE char *path = in_branch(self->args, page, err);
        json_object_set(changes, path, text);
    }
    if (fw_args_flag(self->args, "readme") && !edit_readme(self, tip, changes, err))
        return NULL;
    return FW_STEAL(changes);
}

static bool push(const fw_call *call, const fw_store *store, const edit *changes, fw_error *err)
{
    const char *named = fw_args_string(call->args, "remote");
    const char *remote = named ? named : store->git_url;
    const fw_branch_update update = {
        .remote = remote,
        .branch = fw_args_string(call->args, "branch"),
        .message = "Update the wheel pages\n",
        .edit = edit_branch,
        .context = changes,
        .cancel = call->cancel,
    };
    FW_AUTO_FREE char *commit = NULL;
    if (!fw_branch_push(&update, &commit, err))
        return false;
    if (call->document)
        json_object_set_new(call->document, "commit", fw_json_text(commit));
    else if (commit)
        printf("Pushed %.12s to %s.\n", commit, update.branch);
    else
        printf("The branch %s is up to date.\n", update.branch);
    return true;
}

bool fw_deliver(const fw_call *call, const fw_store *store, const json_t *pages, const char *table,
                fw_error *err)
{
    const char *out = fw_args_string(call->args, "out");
    bool pushes = fw_args_flag(call->args, "branch");
    const char *readme = pushes ? NULL : fw_args_string(call->args, "readme");
    size_t changed = 0;
    if ((readme && !update_readme(readme, table, &changed, err)) ||
        (out && !fw_pages_write(pages, out, &changed, err)))
        return false;
    if (call->document)
        json_object_update_new(call->document,
                               json_pack("{sIsn}", "changed", (json_int_t)changed, "commit"));
    else if (out || readme)
        printf("%zu file%s changed.\n", changed, fw_plural(changed));
    return !pushes || push(call, store, &(edit){call->args, pages, table}, err);
}
