/* `fawheel upload`: publishes wheels that already exist. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "args.h"
#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "fawheel/project/facts.h"
#include "fawheel/protocol/record.h"
#include "fawheel/publish/publisher.h"
#include "fawheel/wheel/name.h"
#include "fawheel/wheel/verify.h"
#include "repository.h"
#include "wheel_paths.h"

typedef struct {
    char *path;
    const char *name; /* Points into `path`. */
    char *cell;       /* Equal for a wheel and its twins; NULL if it belongs to none. */
    fw_digest sha256; /* Taken before it was verified. */
    bool published;
    fw_put_file result; /* With only what the put has filled in. */
    fw_error error;     /* With neither this nor `published`, it has not been tried. */
} wheel;

typedef struct {
    const fw_call *call;
    const fw_store *store;
    const char *tag;
    const fw_signing *signing;
    const fw_facts *facts;
    const json_t *projects;
    bool dry_run;
    FW_ARRAY(wheel) wheels;
    fw_strings removed;

    fw_progress *progress;
    fw_progress_row *row; /* Of the wheel under way. */
} upload;

static void upload_clear(upload *run)
{
    FW_EACH (item, run->wheels) {
        free(item->path);
        free(item->cell);
        free(item->result.download_url);
        fw_error_clear(&item->error);
    }
    free(run->wheels.items);
    fw_strings_clear(&run->removed);
    fw_progress_free(&run->progress);
}

static void show_sent(void *context, int64_t sent, int64_t total)
{
    const upload *run = context;
    fw_progress_stage(run->row, "upload", NULL);
    fw_progress_bytes(run->row, sent, total);
}

static void show_failure(const upload *run, const wheel *item)
{
    FW_AUTO_ERROR fw_error shown = {0};
    fw_error_copy(&shown, &item->error);
    fw_error_wrap(&shown, "%s", item->path);
    fw_progress_error(run->progress, &shown);
}

/* Everything that can be said against a file without a request. */
static bool check_wheel(const fw_store *store, const char *path, fw_error *err)
{
    FW_AUTO_WHEEL_NAME fw_wheel_name name = {0};
    return fw_wheel_name_parse(fw_base_name(path), &name, err) &&
           fw_store_check_file(store, path, err);
}

static const wheel *find_namesake(const upload *run, const char *path)
{
    FW_EACH (item, run->wheels)
        if (!item->error.kind && fw_equal(item->name, fw_base_name(path)))
            return item;
    return NULL;
}

/* Under --clobber, the second of two files with one name would quietly replace the first. */
static bool check_same_bytes(const char *path, const char *earlier, fw_error *err)
{
    fw_digest first;
    fw_digest second;
    if (!fw_sha256_file(earlier, &first, err) || !fw_sha256_file(path, &second, err))
        return false;
    if (fw_equal(first.hex, second.hex))
        return true;
    fw_fail(err, FW_ERROR_FAILED, "%s has the same name and other bytes", earlier);
    return fw_error_hint(err, "name only the one that should be published");
}

static void add_wheel(upload *run, const fw_store *store, const char *path)
{
    fw_error error = {0};
    const wheel *namesake = check_wheel(store, path, &error) ? find_namesake(run, path) : NULL;
    if (namesake && check_same_bytes(path, namesake->path, &error))
        return;
    wheel *item = FW_APPEND(run->wheels);
    item->path = fw_copy(path);
    item->name = fw_base_name(item->path);
    item->cell = namesake ? NULL : fw_wheel_build_key(item->name);
    item->error = error;
    if (error.kind)
        show_failure(run, item);
}

/* The wheels of one cell, the plain one first. It borrows them. */
typedef FW_ARRAY(wheel *) cell;

static cell gather_cell(const upload *run, wheel *first)
{
    cell wheels = {0};
    *FW_APPEND(wheels) = first;
    FW_EACH (item, run->wheels) {
        if (item == first || !fw_equal(item->cell, first->cell))
            continue;
        *FW_APPEND(wheels) = item;
        if (fw_wheel_is_twin(wheels.items[0]->name, item->name)) {
            wheels.items[wheels.count - 1] = wheels.items[0];
            wheels.items[0] = item;
        }
    }
    return wheels;
}

static bool verify_wheel(const upload *run, wheel *item)
{
    if (item->error.kind || !fw_sha256_file(item->path, &item->sha256, &item->error))
        return false;
    if (fw_args_flag(run->call->args, "no-verify"))
        return true;
    fw_progress_stage(run->row, "verify", NULL);
    if (fw_wheel_verify(item->path, (fw_expectations){.projects = run->projects}, run->call->cancel,
                        &item->error))
        return true;
    return item->error.kind == FW_ERROR_FAILED &&
           fw_error_hint(&item->error,
                         "`fawheel verify` tells more; --no-verify uploads it anyway");
}

static bool verify_cell(const upload *run, const cell *wheels, fw_error *err)
{
    FW_EACH (item, *wheels) {
        bool told = (*item)->error.kind != FW_ERROR_NONE;
        if (verify_wheel(run, *item))
            continue;
        if ((*item)->error.kind != FW_ERROR_FAILED)
            return fw_error_copy(err, &(*item)->error);
        if (!told)
            show_failure(run, *item);
        fw_fail(err, FW_ERROR_FAILED, "it goes only together with %s, which failed", (*item)->name);
        return fw_error_hint(err, "mend that wheel, or name only this one");
    }
    return true;
}

/* Sets `record` to the one beside the wheels, if it is of their build. */
static bool find_record(const cell *wheels, json_t **record, fw_error *err)
{
    FW_AUTO_JSON json_t *found = fw_record_load(wheels->items[0]->path);
    const wheel *recorded = NULL;
    const wheel *other = NULL;
    FW_EACH (item, *wheels) {
        const char *digest = fw_record_digest(found, (*item)->name);
        if (digest)
            *(fw_equal(digest, (*item)->sha256.hex) ? &recorded : &other) = *item;
    }
    *record = recorded ? FW_STEAL(found) : NULL;
    if (!recorded || !other)
        return true;
    fw_fail(err, FW_ERROR_FAILED, "by their record, %s and %s are of two builds", recorded->name,
            other->name);
    return fw_error_hint(err, "build the cell again, or name only one of them");
}

static void name_missing_twins(const upload *run, fw_publisher *publisher, const cell *wheels,
                               const json_t *record)
{
    fw_recorded_wheel entry;
    for (size_t index = 0; fw_record_wheel(record, index, &entry); index++) {
        const char *name = entry.name;
        if (fw_wheel_is_twin(name, wheels->items[0]->name) && !find_namesake(run, name) &&
            !fw_writer_has(fw_publisher_writer(publisher), name))
            fw_progress_warn(run->progress, "%s lacks the twin %s; upload it too", run->tag, name);
    }
}

static bool send_cell(upload *run, fw_publisher *publisher, const cell *wheels, fw_error *err)
{
    FW_AUTO_JSON json_t *record = NULL;
    if (!verify_cell(run, wheels, err) || !find_record(wheels, &record, err))
        return false;
    FW_AUTO_PUT fw_put build = {.progress = show_sent, .context = run};
    FW_EACH (item, *wheels)
        *FW_APPEND(build.files) =
            (fw_put_file){.path = fw_copy((*item)->path), .sha256 = (*item)->sha256};
    if (!fw_publisher_put(publisher, &build, record, err))
        return false;
    for (size_t i = 0; i < wheels->count; i++) {
        wheels->items[i]->published = true;
        fw_put_file *file = &build.files.items[i];
        wheels->items[i]->result = (fw_put_file){.sha256 = file->sha256,
                                                 .size = file->size,
                                                 .outcome = file->outcome,
                                                 .download_url = FW_STEAL(file->download_url),
                                                 .draft = file->draft};
    }
    FW_EACH (name, build.removed) {
        fw_progress_warn(run->progress, FW_TWIN_REMOVED, *name);
        fw_strings_add(&run->removed, *name);
    }
    name_missing_twins(run, publisher, wheels, record);
    return true;
}

static void finish_row(fw_progress_row *row, const wheel *item)
{
    if (!item->published)
        fw_progress_finish(row, FW_ROW_FAILED, NULL);
    else if (item->result.outcome == FW_PUT_SKIPPED)
        fw_progress_finish(row, FW_ROW_SKIPPED, "already there");
    else
        fw_progress_finish(row, FW_ROW_OK, fw_size_label(item->result.size).text);
}

/* False only for a failure that would hit the remaining wheels too. */
static bool publish_cell(upload *run, fw_publisher *publisher, wheel *first, fw_error *err)
{
    FW_AUTO_ARRAY cell wheels = gather_cell(run, first);
    FW_AUTO_ERROR fw_error problem = {0};
    run->row = fw_progress_add(run->progress, wheels.items[0]->name);
    bool sent = send_cell(run, publisher, &wheels, &problem);
    FW_EACH (item, wheels) {
        finish_row(item == wheels.items ? run->row : fw_progress_add(run->progress, (*item)->name),
                   *item);
        if (sent || (*item)->error.kind)
            continue;
        fw_error_copy(&(*item)->error, &problem);
        if (problem.kind == FW_ERROR_FAILED)
            show_failure(run, *item);
    }
    if (sent || problem.kind == FW_ERROR_FAILED)
        return true;
    fw_error_copy(err, &problem);
    return fw_error_wrap(err, "%s", wheels.items[0]->path);
}

static bool publish_all(upload *run, fw_store *store, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings names = {0};
    FW_EACH (item, run->wheels)
        if (!item->error.kind)
            fw_strings_add(&names, item->name);
    if (names.count == 0)
        return true;

    fw_publisher_options options = fw_cli_publishing(run->call->args, store);
    options.signing = run->signing;
    options.facts = run->facts;
    options.release.planned_names = &names;
    FW_AUTO(fw_publisher_close) fw_publisher *publisher = fw_publisher_open(store, &options, err);
    if (!publisher)
        return false;
    bool any = false;
    FW_EACH (item, run->wheels) {
        if (!item->error.kind && !item->published && !publish_cell(run, publisher, item, err))
            return false;
        any |= item->published;
    }
    return !any || fw_publisher_finish(publisher, err);
}

static json_t *describe_wheel(const wheel *item)
{
    json_t *entry =
        json_pack("{s:o, s:o}", "path", fw_json_text(item->path), "name", fw_json_text(item->name));
    const fw_put_file *result = &item->result;
    const fw_error *error = &item->error;
    FW_AUTO_JSON json_t *details = NULL;
    if (item->published)
        details =
            json_pack("{s:s, s:I, s:s, s:o, s:b}", "status", fw_put_outcome_name(result->outcome),
                      "size", (json_int_t)result->size, "sha256", result->sha256.hex, "url",
                      fw_json_text(result->download_url), "draft", result->draft);
    else if (error->kind)
        details = json_pack("{s:s, s:o, s:o}", "status", "failed", "message",
                            fw_json_text(error->message), "hint", fw_json_text(error->hint));
    else
        details = json_pack("{s:s}", "status", "not_tried");
    json_object_update(entry, details);
    return entry;
}

static void describe(const upload *run, json_t *document)
{
    json_t *wheels = json_array();
    FW_EACH (item, run->wheels)
        json_array_append_new(wheels, describe_wheel(item));
    bool has_releases = run->store->has_releases;
    json_object_set_new(document, "repository",
                        fw_json_text(has_releases ? run->store->name : NULL));
    json_object_set_new(document, "tag", fw_json_text(has_releases ? run->tag : NULL));
    if (!has_releases)
        json_object_set_new(document, "store", fw_json_text(run->store->name));
    json_object_set_new(document, "dry_run", json_boolean(run->dry_run));
    json_object_set_new(document, "wheels", wheels);
    if (run->removed.count)
        json_object_set_new(document, "removed", fw_json_strings(&run->removed));
}

static void list_results(const upload *run)
{
    static const char *const intentions[] = {
        [FW_PUT_UPLOADED] = "would upload",
        [FW_PUT_SKIPPED] = "would skip",
        [FW_PUT_REPLACED] = "would replace",
    };
    FW_EACH (item, run->wheels) {
        if (!item->published)
            continue;
        fw_put_outcome outcome = item->result.outcome;
        const char *url = item->result.download_url;
        FW_AUTO_TEXT fw_text place = {0};
        fw_text_add_printable(&place, url && !run->dry_run ? url : item->name, true);
        printf("%-8s %s\n", run->dry_run ? intentions[outcome] : fw_put_outcome_name(outcome),
               fw_text_string(&place));
    }
}

static bool conclude(const upload *run, fw_error *err)
{
    size_t failed = 0;
    bool draft = false;
    bool public = false;
    FW_EACH (item, run->wheels) {
        failed += !item->published;
        draft |= item->published && item->result.draft;
        public |= item->published && !item->result.draft;
    }
    if (draft && !run->dry_run)
        fw_progress_warn(run->progress, "%s is a draft: its links change once it is published",
                         run->tag);
    if (public && fw_args_flag(run->call->args, "draft"))
        fw_progress_warn(run->progress, "%s is already published, so --draft has no effect",
                         run->tag);
    return failed == 0 || fw_fail(err, FW_ERROR_FAILED, "%zu of %zu wheel%s failed", failed,
                                  run->wheels.count, fw_plural(run->wheels.count));
}

static bool run_upload(const fw_call *call, fw_error *err)
{
    bool dry_run = fw_args_flag(call->args, "dry-run");
    FW_AUTO_STRINGS fw_strings paths = {0};
    fw_store_options named;
    FW_AUTO_SIGNING fw_signing signing = {0};
    if (!fw_cli_require_tag(call->args, err) || !fw_cli_store_named(call, &named, err) ||
        !fw_wheel_paths(call, &paths, err) || !fw_cli_signing(call, &signing, err))
        return false;
    FW_AUTO_FACTS fw_facts *facts = fw_facts_load(NULL, NULL, err);
    if (!facts || !fw_facts_add_project(facts, fw_args_string(call->args, "project"), err))
        return false;
    FW_AUTO(upload_clear)
    upload run = {
        .call = call,
        .signing = &signing,
        .facts = facts,
        .projects = fw_facts_wheel_checks(facts),
        .dry_run = dry_run,
        .progress = fw_progress_new(STDERR_FILENO, dry_run ? FW_PROGRESS_NONE : call->progress,
                                    call->color),
    };
    FW_AUTO(fw_store_close) fw_store *store = NULL;
    if (!fw_cli_open_store(named, call->cancel, &run.progress, &store, err))
        return false;
    run.store = store;
    run.tag = fw_cli_tag(call->args, store);
    FW_EACH (path, paths)
        add_wheel(&run, store, *path);
    bool finished = publish_all(&run, store, err);
    if (call->document)
        describe(&run, call->document);
    else
        list_results(&run);
    return finished && conclude(&run, err);
}

static const fw_option_group upload_options = {
    "Upload",
    (const fw_option[]){
        {"no-verify", .help = "Upload also the wheels that `verify` would reject"},
        {"project", "FILE", .help = "Also check the wheels of this project file as GPU extensions"},
        {0},
    },
};

const fw_command fw_upload_command = {
    .name = "upload",
    .summary = "Verify existing wheels, and publish them in a release or a store",
    .description =
        "Each PATH is a wheel or a folder of wheels. The release is created if need be. A wheel "
        "that it already has is skipped, so a run that was stopped can simply be repeated. One "
        "failure does not stop the other wheels.\n\n"
        "The token comes from GH_TOKEN or GITHUB_TOKEN, and needs write access to the "
        "repository's contents. GITHUB_API_URL names a server other than github.com. For S3, set "
        "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_REGION.",
    .operands = "PATH...",
    .groups = {&upload_options, &fw_publishing_options},
    .examples =
        {
            {"Publish every wheel in dist/", "upload --repo OWNER/NAME --tag v1.0 dist"},
            {"In a bucket, with a pip index", "upload --store s3://acme/wheels dist"},
            {"See what would be replaced",
             "upload --repo OWNER/NAME --tag v1.0 --clobber --dry-run dist"},
        },
    .run = run_upload,
};
