/* `fawheel pages`: notes, tables, a pip index and a search page, from the assets that exist. */
#include <stdio.h>
#include <unistd.h>

#include "cli.h"
#include "fawheel/base/encoding.h"
#include "fawheel/base/files.h"
#include "fawheel/base/redact.h"
#include "fawheel/base/units.h"
#include "fawheel/pages/notes.h"
#include "fawheel/pages/pages.h"
#include "fawheel/publish/details.h"
#include "pages_delivery.h"
#include "planning.h"
#include "repository.h"

static bool read_matrix(const fw_call *call, fw_strings *wanted, fw_error *err)
{
    if (!fw_args_flag(call->args, "matrix"))
        return true;
    FW_AUTO_PLANNING fw_planning planning = {0};
    FW_AUTO_PLAN fw_plan *plan = NULL;
    if (fw_planning_read(&planning, call, err))
        plan = fw_planning_names(&planning, call, err);
    if (!plan)
        return false;
    FW_EACH (job, plan->jobs)
        fw_strings_add(wanted, job->wheel);
    if (plan->refused.count)
        fw_cli_note(call,
                    "%zu of %zu cells cannot be built and are not counted; `fawheel plan` "
                    "says why",
                    plan->refused.count, plan->cells);
    return true;
}

static bool read_verdicts(const char *path, json_t *bad_urls, fw_error *err)
{
    FW_AUTO_TEXT fw_text bytes = {0};
    bool read = fw_file_read(path, 256 * FW_MIB, &bytes, err);
    FW_AUTO_FREE char *text = read ? fw_decode_text(bytes.data, bytes.length) : NULL;
    FW_AUTO_JSON json_t *document = text ? json_loads(text, 0, NULL) : NULL;
    const json_t *wheels = json_object_get(document, "wheels");
    for (size_t i = 0; i < json_array_size(wheels); i++) {
        const json_t *verdict = json_array_get(wheels, i);
        if (json_is_false(json_object_get(verdict, "ok")) && fw_json_string(verdict, "path"))
            json_object_set_new(bad_urls, fw_json_string(verdict, "path"), json_true());
    }
    if (json_is_array(wheels))
        return true;
    if (read)
        fw_fail(err, FW_ERROR_USAGE, "%s holds no verdicts", path);
    err->kind = FW_ERROR_USAGE;
    return fw_error_hint(err, "save them with `fawheel verify --repo R --tag T --json`");
}

static bool check_base_url(const char *url, fw_error *err)
{
    if (!url || fw_starts_with(url, "https://") || fw_starts_with(url, "http://"))
        return true;
    FW_AUTO_FREE char *shown = fw_redact(url);
    fw_fail(err, FW_ERROR_USAGE, "--base-url cannot be '%s'", shown);
    return fw_error_hint(err, "give an address such as https://me.github.io/wheels");
}

static void report(const fw_call *call, const fw_catalog *catalog, const json_t *pages)
{
    FW_AUTO_STRINGS fw_strings missing = {0};
    FW_EACH (entry, catalog->wanted)
        if (!entry->exists)
            fw_strings_add(&missing, entry->name);
    if (call->document) {
        json_object_update_new(
            call->document,
            json_pack("{sIsIsIsIso}", "releases", (json_int_t)catalog->releases.count, "wheels",
                      (json_int_t)catalog->wheels.count, "passed_over",
                      (json_int_t)catalog->passed_over, "pages",
                      (json_int_t)json_object_size(pages), "missing", fw_json_strings(&missing)));
        return;
    }
    printf("Releases: %zu. Wheels: %zu. Other assets: %zu. Missing wheels: %zu.\n",
           catalog->releases.count, catalog->wheels.count, catalog->passed_over, missing.count);
}

/* With --store and no other place, the pages are the store's own. */
static bool is_for_store(const fw_args *args)
{
    for (const fw_option *option = fw_delivery_options.options; option->name; option++)
        if (fw_args_flag(args, option->name))
            return false;
    return fw_args_flag(args, "store") && !fw_args_flag(args, "matrix") &&
           !fw_args_flag(args, "verdicts");
}

static json_t *public_text(const char *text)
{
    FW_AUTO_FREE char *shown = text ? fw_redact(text) : NULL;
    return shown ? fw_json_text(shown) : NULL;
}

static bool update_store(const fw_call *call, fw_error *err)
{
    const fw_args *args = call->args;
    const char *title = fw_args_string(args, "title");
    FW_AUTO(fw_store_close) fw_store *store = NULL;
    FW_AUTO_FACTS fw_facts *facts = fw_facts_load(fw_args_string(args, "facts"), NULL, err);
    if (!facts || !check_base_url(fw_args_string(args, "base-url"), err) ||
        !fw_cli_store(call, &store, err))
        return false;
    FW_AUTO_JSON json_t *settings = json_pack(
        "{so* so* so*}", "title", title ? fw_json_text(title) : NULL, "base_url",
        public_text(fw_args_string(args, "base-url")), "torch_index",
        public_text(fw_args_flag(args, "facts") ? fw_facts_default(facts, "torch_index") : NULL));
    FW_AUTO_RELEASES fw_releases found = {0};
    if (!json_object_size(settings) && !fw_cli_list(store, &found, err))
        return false;
    fw_releases_clear(&found);
    fw_publisher_options options = fw_cli_publishing(args, store);
    options.facts = facts;
    FW_AUTO(fw_publisher_close) fw_publisher *publisher = fw_publisher_open(store, &options, err);
    size_t changed = 0;
    if (!publisher || !fw_publisher_show(publisher, settings, &changed, err))
        return false;
    if (call->document)
        json_object_set_new(call->document, "changed", json_integer((json_int_t)changed));
    else
        printf("%zu file%s changed.\n", changed, fw_plural(changed));
    return true;
}

static bool add_details(const fw_call *call, fw_store *store, fw_releases *releases, fw_error *err)
{
    if (!store || fw_args_flag(call->args, "assets"))
        return true;
    FW_AUTO_STRINGS fw_strings warnings = {0};
    fw_progress *progress = fw_progress_new(STDERR_FILENO, call->progress, call->color);
    bool filled = fw_details_fill(
        store, releases, fw_args_flag(call->args, "no-download") ? NULL : progress, &warnings, err);
    fw_progress_free(&progress);
    FW_EACH (warning, warnings)
        fw_cli_warn(call, "%s", *warning);
    return filled;
}

static bool run(const fw_call *call, fw_error *err)
{
    const fw_args *args = call->args;
    if (is_for_store(args))
        return update_store(call, err);
    FW_AUTO_STRINGS fw_strings wanted = {0};
    FW_AUTO_JSON json_t *bad_urls = json_object();
    FW_AUTO(fw_store_close) fw_store *store = NULL;
    FW_AUTO_RELEASES fw_releases releases = {0};
    fw_pages_options options = {fw_args_string(args, "title"), fw_args_string(args, "base-url"),
                                .coverage = fw_args_flag(args, "matrix")};
    FW_EACH (path, *fw_args_list(args, "verdicts"))
        if (!read_verdicts(*path, bad_urls, err))
            return false;
    if (!fw_delivery_check(args, err) || !check_base_url(options.base_url, err) ||
        !read_matrix(call, &wanted, err) || !fw_cli_listing(call, &store, &releases, err) ||
        !add_details(call, store, &releases, err))
        return false;
    FW_EACH (release, releases)
        if (!options.coverage && !release->draft)
            fw_notes_missing(release, &wanted);

    FW_AUTO_FACTS fw_facts *facts = fw_facts_load(fw_args_string(args, "facts"), NULL, err);
    if (!facts)
        return false;
    options.facts = facts;
    const char *usual_url = store ? store->pages_url : NULL;
    options.base_url = options.base_url ? options.base_url : usual_url;
    FW_AUTO_CATALOG fw_catalog catalog =
        fw_catalog_make(&releases, (fw_catalog_options){.wanted = &wanted, .bad_urls = bad_urls});
    FW_AUTO_JSON json_t *pages = fw_pages_make(&catalog, &options);
    FW_AUTO_FREE char *table = fw_pages_summary(&catalog, &options);
    report(call, &catalog, pages);
    return fw_deliver(call, store, pages, table, err);
}

static const fw_option_group content_options = {
    "Content",
    (const fw_option[]){
        {"matrix", "FILE", .help = "Also show which wheels of this matrix are missing"},
        {"section", "NAME", .help = "Take only this section of the matrix", .repeatable = true},
        {"facts", "FILE", .help = "Use these facts about torch builds, images and tags"},
        {"verdicts", "FILE", .help = "Leave out what this output of `verify --repo --json` rejects",
         .repeatable = true},
        {"base-url", "URL", .help = "Where the pages are served (default: GitHub Pages)"},
        {"title", "TEXT", .help = "The heading of the search page"},
        {"no-download",
         .help = "Give no hash to a link whose wheel would have to be fetched for it"},
        {0},
    },
};

const fw_command fw_pages_command = {
    .name = "pages",
    .summary = "Write a search page, a pip index and tables of the published wheels",
    .description =
        "All of it comes from one listing of the assets that exist, and the same listing "
        "gives the same bytes. Pages of an earlier run that are no longer made are "
        "removed. Other files are left alone, and one in a page's place stops the run.",
    .groups = {&fw_delivery_options, &fw_listing_options, &content_options},
    .examples =
        {
            {"Into a folder", "pages --repo me/wheels --out site"},
            {"Onto GitHub Pages, with what is missing",
             "pages --repo me/wheels --matrix matrix.json --branch gh-pages"},
            {"A store's own pages, after a wheel was deleted by hand", "pages --store /srv/wheels"},
            {"Only the table in a README", "pages --repo me/wheels --readme README.md"},
        },
    .run = run,
};
