/* `fawheel which`: the URL of the one wheel that fits. */
#include "fawheel/pages/which.h"

#include <stdio.h>
#include <string.h>

#include "cli.h"
#include "environment.h"
#include "fawheel/matrix/keys.h"
#include "fawheel/matrix/version.h"
#include "fawheel/project/project.h"
#include "fawheel/wheel/label.h"
#include "fawheel/wheel/name.h"
#include "repository.h"

#define SHORT_COMMIT 7
#define WHOLE_COMMIT 40

/* The rules of the package that is asked for by its commit. */
static const json_t *second_package(void)
{
    return fw_project_rules(fw_project_default(), FW_COMMIT_PREFIX).entry;
}

static bool is_major_of(const char *text, const char *version)
{
    return text[0] == version[0] && !text[1];
}

static bool read_version(const char *text, fw_needs *needs, fw_error *err)
{
    const fw_project *project = fw_project_default();
    const char *other = fw_json_string(second_package(), "version");
    bool second = text && (fw_starts_with(text, "fa3") || text[0] == other[0]);
    const char *commit =
        text && fw_starts_with(text, FW_COMMIT_PREFIX) ? text + strlen(FW_COMMIT_PREFIX) : NULL;
    const char *version = text ? text + (*text == 'v') : NULL;
    FW_AUTO_FREE char *normal = version ? fw_pep440_normalize(version) : NULL;
    needs->project =
        fw_project_normalize(second ? fw_json_string(second_package(), "project") : project->name);
    if (commit && strspn(commit, "0123456789abcdef") >= SHORT_COMMIT)
        needs->commit = fw_copy_n(commit, strspn(commit, "0123456789abcdef"));
    else if (version && fw_version_parse(version).count > 1 && normal && !strchr(normal, '+'))
        needs->version = FW_STEAL(normal);
    else if (text && !fw_equal(text, "fa3") && !is_major_of(text, other) &&
             !is_major_of(text, project->usual_version))
        return fw_fail(err, FW_ERROR_USAGE, "--flash-attn cannot be '%s'", text) ||
               fw_error_hint(err, "give a version such as 2.8.3, or fa3, or fa3:COMMIT");
    return true;
}

static char *as_labelled(const char *torch)
{
    fw_version version = fw_version_parse(torch);
    FW_AUTO_FREE char *mark = fw_label_torch_mark(torch);
    FW_AUTO_FREE char *public = fw_copy_n(torch, strcspn(torch, "+"));
    const char *date = strstr(public, ".dev");
    return fw_format("%d.%d%s%s", version.parts[0], version.parts[1], mark, date ? date : "");
}

static bool read_needs(const fw_args *args, const fw_environment *environment, fw_needs *needs,
                       fw_error *err)
{
    needs->python = fw_copy(environment->python);
    needs->torch = as_labelled(environment->whole_torch);
    needs->plain_torch = as_labelled(environment->torch);
    needs->toolkit = fw_format("%s %s", environment->rocm ? "ROCm" : "CUDA", environment->toolkit);
    needs->platform = fw_traits_platform(environment->platform, &needs->glibc);
    needs->glibc = environment->glibc ? environment->glibc : needs->glibc;
    needs->backend = fw_copy(environment->rocm ? fw_args_string(args, "rocm-backend") : NULL);
    needs->label = fw_copy(fw_args_string(args, "label"));
    if (fw_starts_with(needs->platform, "Linux ") || fw_starts_with(needs->platform, "Windows "))
        return read_version(fw_args_string(args, "flash-attn"), needs, err);
    fw_fail(err, FW_ERROR_USAGE, "there are no wheels for the platform '%s'",
            environment->platform);
    return fw_error_hint(err, "give --platform linux_x86_64, linux_aarch64 or windows_x86_64");
}

/* Without a version asked for, the newest that the releases have. A name has only the start of a
 * commit, and a build needs all of it. */
static char *version_to_build(const fw_catalog *catalog, const fw_needs *needs)
{
    bool whole_commit = needs->commit && strlen(needs->commit) == WHOLE_COMMIT;
    if (!fw_equal(needs->project, fw_project_default()->name))
        return fw_format(FW_COMMIT_PREFIX "%s", whole_commit ? needs->commit : "COMMIT");
    const char *newest = NULL;
    FW_EACH (entry, catalog->wheels)
        if (fw_equal(entry->traits.project, needs->project) &&
            fw_natural_order(entry->traits.version, newest) > 0)
            newest = entry->traits.version;
    return fw_copy(needs->version ? needs->version
                   : newest       ? newest
                                  : fw_project_default()->usual_version);
}

static char *build_line(const fw_catalog *catalog, const fw_environment *environment,
                        const fw_needs *needs)
{
    FW_AUTO_FREE char *version = version_to_build(catalog, needs);
    const char *platform =
        fw_ends_with(needs->platform, "arm64") ? "linux_aarch64" : "linux_x86_64";
    /* Only its local version tells one alpha from the next. */
    bool is_alpha = *fw_version_parse(environment->torch).rest == 'a';
    fw_text line = {0};
    fw_text_printf(
        &line, "fawheel build --flash-attn %s --python %s --torch %s --%s %s --platform %s",
        version, environment->python, is_alpha ? environment->whole_torch : environment->torch,
        environment->rocm ? "rocm" : "cuda", environment->toolkit,
        fw_starts_with(needs->platform, "Windows") ? "windows_x86_64" : platform);
    if (needs->backend)
        fw_text_printf(&line, " --rocm-backend %s", needs->backend);
    return fw_text_take(&line);
}

static json_t *describe(const fw_match *match)
{
    const fw_entry *entry = match->entry;
    json_t *differences = json_array();
    FW_EACH (one, match->differences)
        json_array_append_new(differences, json_pack("{sssoso}", "axis", one->axis, "wanted",
                                                     fw_json_text(one->wanted), "found",
                                                     fw_json_text(one->found)));
    return json_pack("{ssssssss?so}", "name", entry->name, "url", entry->url, "release",
                     entry->release->tag, "sha256",
                     *entry->asset->sha256.hex ? entry->asset->sha256.hex : NULL, "differences",
                     differences);
}

static void show_fit(const fw_call *call, const fw_match *match)
{
    const fw_traits *traits = &match->entry->traits;
    if (traits->triton)
        fw_cli_note(call, "a Triton wheel works only with %s=TRUE at run time",
                    fw_project_default()->variables.triton);
    if (*traits->variant)
        fw_cli_warn(call, "this is a special build (%s), which may lack GPUs or kernels",
                    traits->variant);
    if (call->document)
        json_object_set_new(call->document, "wheel", describe(match));
    else
        puts(match->entry->url);
}

static void show_nearest(const fw_call *call, const fw_matches *matches)
{
    FW_AUTO_TEXT fw_text text = {0};
    FW_EACH (match, *matches) {
        json_array_append_new(json_object_get(call->document, "nearest"), describe(match));
        fw_text_add(&text, "\n ");
        FW_EACH (one, match->differences)
            fw_text_printf(&text, "%s %s %s, not %s", one == match->differences.items ? "" : ";",
                           one->axis, one->found, one->wanted);
        fw_text_printf(&text, ":\n    %s", match->entry->url);
    }
    if (text.length)
        fw_cli_note(call, "the nearest wheels are for%s", text.data);
}

static bool run(const fw_call *call, fw_error *err)
{
    FW_AUTO_ENVIRONMENT fw_environment environment = {0};
    FW_AUTO_NEEDS fw_needs needs = {0};
    FW_AUTO(fw_store_close) fw_store *store = NULL;
    FW_AUTO_RELEASES fw_releases releases = {0};
    if (!fw_environment_read(call, &environment, err) ||
        !read_needs(call->args, &environment, &needs, err) ||
        !fw_cli_listing(call, &store, &releases, err))
        return false;
    FW_AUTO_CATALOG fw_catalog catalog = fw_catalog_make(&releases, (fw_catalog_options){0});
    FW_AUTO_MATCHES fw_matches matches = fw_which(&catalog, &needs);
    FW_AUTO_FREE char *build = build_line(&catalog, &environment, &needs);
    json_object_update_new(call->document,
                           json_pack("{sns[]ss}", "wheel", "nearest", "build", build));
    if (matches.count && !matches.items[0].differences.count) {
        show_fit(call, &matches.items[0]);
        return true;
    }
    show_nearest(call, &matches);
    fw_fail(err, FW_ERROR_FAILED, "no wheel of %s fits Python %s, torch %s and %s on %s",
            needs.project, needs.python, needs.torch, needs.toolkit, needs.platform);
    return fw_error_hint(err, "this makes it: %s", build);
}

static const fw_option_group which_options = {
    "Wheel",
    (const fw_option[]){
        {"flash-attn", "VERSION", .help = "2.8.3, fa3 or fa3:COMMIT (default: the newest 2.x)"},
        {"rocm-backend", "ck|triton", .help = "Default: ck if there is one"},
        {"glibc", "VERSION", .help = "2.28 (default without --platform: this machine's)"},
        {"label", "GLOB", .help = "Take only a wheel whose label matches: '*.sm90'"},
        {0},
    },
};

const fw_command fw_which_command = {
    .name = "which",
    .summary = "Print the URL of the wheel that fits an environment",
    .description =
        "Without versions, it asks the current Python for its own and its torch's, and "
        "takes this machine's platform and glibc. If no wheel fits, it shows the nearest "
        "ones, how they differ, and the command that builds the missing one.",
    .groups = {&fw_listing_options, &fw_environment_options, &which_options},
    .examples =
        {
            {"For the current environment", "which --repo me/wheels"},
            {"For another machine",
             "which --repo me/wheels --python 3.12 --torch 2.9.1 --cuda 12.8 "
             "--platform linux_x86_64"},
        },
    .run = run,
};
