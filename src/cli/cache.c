/* `fawheel cache size|prune|clean|export|import`: looking after an engine's cache. */
#include <stdio.h>
#include <unistd.h>

#include "cache.h"
#include "cli.h"
#include "engines.h"
#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "fawheel/cache/pack_file.h"
#include "fawheel/cache/pack_folder.h"
#include "fawheel/protocol/call.h"
#include "fawheel/source/maintenance.h"
#include "fawheel/term/table.h"
#include "repository.h"

json_t *fw_cache_maintain(const fw_call *call, fw_maintenance maintenance, fw_error *err)
{
    FW_AUTO(fw_executors_close) fw_executors executors = {0};
    if (!fw_engines_parse(call, NULL, (fw_resources){0}, &executors, err))
        return NULL;
    if (executors.count > 1 || !executors.items[0]->keeps_cache) {
        fw_fail(err, FW_ERROR_USAGE, "'%s' takes one engine that keeps a cache",
                call->args->command->name);
        fw_error_hint(err,
                      "run it for each; pods keep no cache, and their packs lie on this machine");
        return NULL;
    }
    if (!fw_executor_open(executors.items[0], call->cancel, err))
        return NULL;
    FW_AUTO(fw_progress_free)
    fw_progress *progress = fw_progress_new(STDERR_FILENO, call->progress, call->color);
    maintenance.image = fw_args_string(call->args, "image");
    maintenance.progress = progress;
    maintenance.cancel = call->cancel;
    return fw_maintenance_run(executors.items[0], &maintenance, err);
}

void fw_cache_copy_counts(json_t *document, const json_t *result, const char *names)
{
    FW_AUTO_STRINGS fw_strings list = {0};
    fw_strings_split(&list, names, " ");
    FW_EACH (name, list)
        json_object_set_new(document, *name, json_integer(fw_json_integer(result, *name)));
}

static void add_size(fw_table *table, const char *name, int64_t bytes, const char *meaning)
{
    fw_table_add(table, FW_STYLE_PLAIN, "%s", name);
    fw_table_add(table, FW_STYLE_PLAIN, "%s", fw_size_label(bytes).text);
    fw_table_add(table, FW_STYLE_DIM, "%s", meaning);
}

static bool run_size(const fw_call *call, fw_error *err)
{
    FW_AUTO_JSON json_t *result = fw_cache_maintain(call, (fw_maintenance){.task = "size"}, err);
    int64_t sources = 0;
    int64_t packs = 0;
    if (!result || !fw_source_cache_size(&sources, err) ||
        !fw_pack_folder_size(fw_args_string(call->args, "cache"), &packs, err))
        return false;
    const json_t *kinds = json_object_get(result, "kinds");
    if (call->document) {
        json_t *sizes = json_object();
        fw_cache_copy_counts(sizes, kinds, "kernels bindings packages downloads notes");
        fw_cache_copy_counts(call->document, result, "bytes groups kernels");
        json_object_update_new(call->document,
                               json_pack("{sosIsI}", "kinds", sizes, "source_bytes",
                                         (json_int_t)sources, "pack_bytes", (json_int_t)packs));
        return true;
    }
    int kernels = (int)fw_json_integer(result, "kernels");
    int groups = (int)fw_json_integer(result, "groups");
    FW_AUTO_FREE char *counts = fw_format("%d kernel%s in %d group%s", kernels, fw_plural(kernels),
                                          groups, fw_plural(groups));
    FW_AUTO_TABLE fw_table table = {.alignment = "lrl"};
    add_size(&table, "kernels", fw_json_integer(kinds, "kernels"), counts);
    add_size(&table, "bindings", fw_json_integer(kinds, "bindings"),
             "each for one Python and torch");
    add_size(&table, "packages", fw_json_integer(kinds, "packages"), "torch, toolkits and tools");
    add_size(&table, "downloads", fw_json_integer(kinds, "downloads"), "beyond those packages");
    add_size(&table, "total", fw_json_integer(result, "bytes"), "on the engine");
    add_size(&table, "sources", sources, "on this machine");
    add_size(&table, "packs", packs, "on this machine, for other engines");
    fw_terminal terminal = fw_terminal_probe(STDOUT_FILENO, call->color);
    FW_AUTO_TEXT fw_text text = {0};
    fw_table_render(&table, &terminal, &text);
    fputs(text.data, stdout);
    return true;
}

static bool shrink(const fw_call *call, int64_t limit, fw_error *err)
{
    FW_AUTO_JSON json_t *result =
        fw_cache_maintain(call, (fw_maintenance){.task = "prune", .limit = limit}, err);
    int64_t sources = 0;
    int64_t packs = 0;
    if (!result || !fw_source_cache_prune(limit, &sources, err) ||
        !fw_pack_folder_prune(fw_args_string(call->args, "cache"), limit, &packs, err))
        return false;
    if (call->document) {
        fw_cache_copy_counts(call->document, result, "freed bytes removed in_use");
        json_object_set_new(call->document, "source_freed", json_integer(sources));
        json_object_set_new(call->document, "pack_freed", json_integer(packs));
        return true;
    }
    printf("Freed %s on the engine and %s on this machine; the engine's cache now has %s.\n",
           fw_size_label(fw_json_integer(result, "freed")).text,
           fw_size_label(sources + packs).text,
           fw_size_label(fw_json_integer(result, "bytes")).text);
    if (fw_json_integer(result, "in_use"))
        fw_cli_note(call, "what running jobs use was kept");
    return true;
}

static bool run_prune(const fw_call *call, fw_error *err)
{
    int64_t limit = FW_DEFAULT_CACHE_LIMIT;
    return fw_args_size(call->args, "cache-limit", &limit, err) && shrink(call, limit, err);
}

static bool run_clean(const fw_call *call, fw_error *err)
{
    return shrink(call, 0, err);
}

static bool sign_packs(const json_t *packs, const char *folder, const fw_signing *signing,
                       fw_error *err)
{
    FW_EACH_ITEM (pack, fw_signing_signs(signing) ? packs : NULL) {
        FW_AUTO_FREE char *path = fw_format("%s/%s", folder, fw_json_string(pack, "name"));
        if (!fw_sign_beside(signing, path, err))
            return false;
    }
    return true;
}

static bool run_export(const fw_call *call, fw_error *err)
{
    FW_AUTO_SIGNING fw_signing signing = {0};
    if (!fw_cli_signing(call, &signing, err))
        return false;
    const char *out = fw_args_flag(call->args, "out") ? fw_args_string(call->args, "out") : "packs";
    FW_AUTO_JSON json_t *result = fw_cache_maintain(
        call, (fw_maintenance){"export", .out = out, .packs_checked = fw_signing_checks(&signing)},
        err);
    json_t *packs = json_object_get(result, "packs");
    if (!result || !sign_packs(packs, out, &signing, err))
        return false;
    if (call->document) {
        json_object_set_new(call->document, "packs", packs ? json_incref(packs) : json_array());
        return true;
    }
    FW_EACH_ITEM (pack, packs) {
        int steps = (int)fw_json_integer(pack, "steps");
        int count = steps ? steps : (int)fw_json_integer(pack, "kernels");
        printf("%s/%s (%d %s%s)\n", out, fw_json_string(pack, "name"), count,
               steps ? "step" : "kernel", fw_plural(count));
    }
    if (!json_array_size(packs))
        fw_cli_note(call, "the cache holds no kernel");
    return true;
}

static bool gather_packs(const fw_strings *operands, fw_strings *packs, fw_error *err)
{
    FW_EACH (path, *operands) {
        FW_AUTO_STRINGS fw_strings names = {0};
        if (fw_is_file(*path)) {
            fw_strings_add(packs, *path);
        } else if (!fw_folder_list(*path, &names, err)) {
            err->kind = FW_ERROR_USAGE;
            return fw_error_hint(err, "name packs that `cache export` wrote, or their folder");
        }
        FW_EACH (name, names)
            if (fw_ends_with(*name, FW_PACK_SUFFIX))
                fw_strings_take(packs, fw_format("%s/%s", *path, *name));
    }
    return true;
}

/* Moves those that no allowed key signed from `paths` to `refused`, as results. */
static bool check_signers(const fw_call *call, fw_strings *paths, json_t *refused, fw_error *err)
{
    FW_AUTO_SIGNING fw_signing signing = {0};
    if (!fw_cli_signing(call, &signing, err))
        return false;
    if (!fw_signing_checks(&signing))
        return true;
    FW_AUTO_STRINGS fw_strings all = *paths;
    *paths = (fw_strings){0};
    FW_EACH (path, all) {
        FW_AUTO_ERROR fw_error problem = {0};
        if (fw_is_signed_beside(&signing, *path, &problem)) {
            fw_strings_add(paths, *path);
            continue;
        }
        fw_cli_warn(call, "%s: %s", *path, problem.message);
        json_array_append_new(refused, json_pack("{so si si si so}", "name", fw_json_text(*path),
                                                 "added", 0, "present", 0, "steps", 0, "error",
                                                 fw_json_text(problem.message)));
    }
    return fw_cancel_check(call->cancel, err);
}

static bool run_import(const fw_call *call, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings paths = {0};
    FW_AUTO_JSON json_t *refused = json_array();
    if (!gather_packs(&call->args->operands, &paths, err) ||
        !check_signers(call, &paths, refused, err))
        return false;
    /* A first CI run has no packs yet, and that is no failure. */
    const fw_maintenance task = {"import", .packs = &paths,
                                 .packs_checked = fw_args_flag(call->args, "allowed-signers")};
    FW_AUTO_JSON json_t *result =
        paths.count ? fw_cache_maintain(call, task, err) : json_pack("{s[]}", "packs");
    if (!result)
        return false;
    if (!paths.count && !json_array_size(refused))
        fw_cli_warn(call, "there is no " FW_PACK_SUFFIX " file to import");
    json_t *packs = json_object_get(result, "packs");
    size_t bad = 0;
    for (size_t i = 0; i < paths.count; i++) {
        json_t *pack = json_array_get(packs, i);
        json_object_set_new(pack, "name", fw_json_text(paths.items[i]));
        const char *problem = fw_json_string(pack, "error");
        bad += problem != NULL;
        if (problem)
            fw_cli_warn(call, "%s: %s", paths.items[i], problem);
        int added = (int)fw_json_integer(pack, "added");
        int steps = (int)fw_json_integer(pack, "steps");
        if (!call->document && steps)
            printf("%s: %d step%s\n", paths.items[i], steps, fw_plural(steps));
        else if (!call->document)
            printf("%s: %d kernel%s added, %d already there\n", paths.items[i], added,
                   fw_plural(added), (int)fw_json_integer(pack, "present"));
    }
    json_array_extend(packs, refused);
    json_object_set(call->document, "packs", packs);
    if (json_array_size(refused))
        return fw_fail(err, FW_ERROR_FAILED, "no allowed key signed %zu of %zu packs",
                       json_array_size(refused), json_array_size(packs)) ||
               fw_error_hint(
                   err, "export them with --sign-key, and copy each with its " FW_SIGNATURE_SUFFIX
                        " file");
    if (!bad)
        return true;
    fw_fail(err, FW_ERROR_FAILED, "%zu of %zu packs could not be read whole", bad, paths.count);
    return fw_error_hint(err, "copy or export them again; nothing damaged was imported");
}

#define IMAGE_OPTION \
    { \
        "image", "IMAGE", .help = "An image with Python (default: the cache's first builder)" \
    }

static const fw_option_group plain_options = {"Cache", (const fw_option[]){IMAGE_OPTION, {0}}};

static const fw_option_group prune_options = {
    "Cache",
    (const fw_option[]){
        {"cache-limit", "SIZE", .help = "What may stay (default: 100G)"},
        IMAGE_OPTION,
        {0},
    },
};

static const fw_option_group export_options = {
    "Cache",
    (const fw_option[]){
        {"out", "DIR", .help = "Where the packs go (default: packs)"},
        {"sign-key", "FILE", .help = "Sign each with this SSH key"},
        IMAGE_OPTION,
        {0},
    },
};

static const fw_option_group import_options = {
    "Cache",
    (const fw_option[]){
        FW_SIGNERS_OPTION("Take only the packs that these keys signed"),
        IMAGE_OPTION,
        {0},
    },
};

const fw_command fw_cache_size_command = {
    .name = "cache size",
    .summary = "Show what the cache holds",
    .groups = {&plain_options, &fw_engine_options},
    .examples = {{"The default cache", "cache size"}},
    .run = run_size,
};

const fw_command fw_cache_prune_command = {
    .name = "cache prune",
    .summary = "Evict what was used longest ago, down to a size",
    .description = "Kernels, packages and downloads count together. What running jobs use stays.",
    .groups = {&prune_options, &fw_engine_options},
    .examples = {{"Keep 20 GiB", "cache prune --cache-limit 20G"}},
    .run = run_prune,
};

const fw_command fw_cache_clean_command = {
    .name = "cache clean",
    .summary = "Empty the cache, but for what running jobs use",
    .groups = {&plain_options, &fw_engine_options},
    .examples = {{"Empty the cache named trial", "cache clean --cache trial"}},
    .run = run_clean,
};

const fw_command fw_cache_export_command = {
    .name = "cache export",
    .summary = "Write each cache group as a pack",
    .groups = {&export_options, &fw_engine_options},
    .examples = {{"Packs for another machine, or for a bundle", "cache export --out packs"}},
    .run = run_export,
};

const fw_command fw_cache_import_command = {
    .name = "cache import",
    .summary = "Add the kernels of packs to the cache",
    .description = "A pack's kernels go into wheels, so import only packs that you trust.",
    .operands = "PATH...",
    .groups = {&import_options, &fw_engine_options},
    .examples = {{"Every pack in a folder", "cache import packs"}},
    .run = run_import,
};
