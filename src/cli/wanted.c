#include "wanted.h"

#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "fawheel/host/host.h"
#include "fawheel/matrix/targets.h"
#include "fawheel/matrix/version.h"
#include "fawheel/wheel/name.h"

#define SHORT_COMMIT 7

void fw_wanted_clear(fw_wanted *wanted)
{
    fw_environment_clear(&wanted->environment);
    fw_needs_clear(&wanted->needs);
    fw_facts_free(wanted->facts);
    free(wanted->cell.items);
    fw_strings_clear(&wanted->texts);
}

static bool is_major_of(const char *text, const char *version)
{
    return version && text[0] == version[0] && !text[1];
}

static bool read_version(const fw_args *args, const fw_project *project, fw_needs *needs,
                         fw_error *err)
{
    const char *option = fw_args_flag(args, "flash-attn") ? "flash-attn" : FW_PROJECT_VERSION;
    const char *text = fw_args_string(args, option);
    const char *other =
        fw_json_string(fw_project_rules(project, FW_COMMIT_PREFIX).entry, "version");
    bool second = text && other && (fw_starts_with(text, "fa3") || text[0] == other[0]);
    const char *commit =
        second && fw_starts_with(text, FW_COMMIT_PREFIX) ? text + strlen(FW_COMMIT_PREFIX) : NULL;
    const char *version = text ? text + (*text == 'v') : NULL;
    FW_AUTO_FREE char *normal = version ? fw_pep440_normalize(version) : NULL;
    needs->project = fw_copy(fw_project_wheel_name(project, second));
    if (commit && strspn(commit, "0123456789abcdef") >= SHORT_COMMIT)
        needs->commit = fw_copy_n(commit, strspn(commit, "0123456789abcdef"));
    else if (version && fw_version_parse(version).count > 1 && normal && !strchr(normal, '+'))
        needs->version = FW_STEAL(normal);
    else if (text && !(second && fw_equal(text, "fa3")) && !is_major_of(text, other) &&
             !is_major_of(text, project->usual_version))
        return fw_fail(err, FW_ERROR_USAGE, "--%s cannot be '%s'", option, text) ||
               fw_error_hint(err, "give a version such as 2.8.3%s",
                             other ? ", or fa3, or fa3:COMMIT" : "");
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
        return true;
    fw_fail(err, FW_ERROR_USAGE, "there are no wheels for the platform '%s'",
            environment->platform);
    return fw_error_hint(err, "give --platform linux_x86_64, linux_aarch64 or windows_x86_64");
}

static bool is_for_this_machine(const fw_args *args)
{
    bool has_versions = fw_args_flag(args, "python") || fw_args_flag(args, "torch") ||
                        fw_args_flag(args, "platform");
    bool has_toolkit = fw_args_flag(args, "cuda") || fw_args_flag(args, "rocm");
    return !fw_command_option(args->command, "torch") || !(has_versions || has_toolkit);
}

/* An old card for the display, or a CPU's own graphics, must not decide for the machine. */
static void find_gpus(const fw_call *call, fw_wanted *wanted)
{
    bool rocm = wanted->environment.rocm;
    const char *version =
        wanted->needs.version ? wanted->needs.version : wanted->project->usual_version;
    const json_t *rules =
        fw_facts_wheel_rules(wanted->facts, wanted->needs.project, version ? version : "0");
    const json_t *backend = json_object_get(rules, rocm ? "ck" : "cuda");
    FW_AUTO_STRINGS fw_strings targets = {0}, present = {0}, others = {0};
    fw_list_append_to(json_object_get(backend, "archs"), &targets);
    fw_list_append_to(json_object_get(backend, "more_archs"), &targets);
    fw_host_gpu_targets(rocm, &present);
    FW_EACH (gpu, present)
        fw_strings_add(fw_targets_run_on(&targets, *gpu) ? &wanted->needs.gpus : &others, *gpu);
    bool is_any_served = wanted->needs.gpus.count;
    FW_EACH (gpu, others)
        if (is_any_served)
            fw_cli_warn(
                call, "this machine's GPU %s is passed over, as there are no kernels for it", *gpu);
        else
            fw_strings_add(&wanted->needs.gpus, *gpu);
}

static bool read_gpus(const fw_call *call, const char *option, fw_wanted *wanted, fw_error *err)
{
    const fw_args *args = call->args;
    bool rocm = wanted->environment.rocm;
    if (!fw_args_flag(args, option) ? is_for_this_machine(args)
                                    : fw_equal(fw_args_string(args, option), "native"))
        find_gpus(call, wanted);
    else if (!fw_args_targets(args, option, &wanted->needs.gpus, err))
        return false;
    FW_EACH (gpu, wanted->needs.gpus) {
        (*gpu)[rocm ? strlen(*gpu) : strcspn(*gpu, "a")] = '\0';
        if (fw_starts_with(*gpu, "gfx") != rocm)
            return fw_fail(err, FW_ERROR_USAGE, "--%s %s is not a GPU of %s", option, *gpu,
                           wanted->needs.toolkit) ||
                   fw_error_hint(err,
                                 "CUDA's are such as 8.6 or sm_120, and ROCm's such as gfx942");
    }
    return true;
}

bool fw_wanted_read(const fw_call *call, const char *gpu_option, fw_wanted *wanted, fw_error *err)
{
    const char *abi = fw_args_string(call->args, "cxx11-abi");
    wanted->which = fw_args_string(call->args, "project");
    wanted->facts_path = fw_args_string(call->args, "facts");
    wanted->facts = fw_facts_load(wanted->facts_path, NULL, err);
    wanted->project =
        wanted->facts ? fw_facts_add_project(wanted->facts, wanted->which, err) : NULL;
    if (!wanted->project || !fw_environment_read(call, &wanted->environment, err) ||
        !read_needs(call->args, &wanted->environment, &wanted->needs, err) ||
        !read_version(call->args, wanted->project, &wanted->needs, err))
        return false;
    wanted->needs.abi = !abi ? wanted->environment.abi : *abi == '1' ? FW_ABI_CXX11 : FW_ABI_OLD;
    return read_gpus(call, gpu_option, wanted, err);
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

static void add_differences(fw_text *text, const fw_match *match)
{
    FW_EACH (one, match->differences)
        fw_text_printf(text, "%s %s %s, not %s", one == match->differences.items ? "" : ";",
                       one->axis, one->found, one->wanted);
}

static void show_nearest(const fw_call *call, const fw_matches *matches)
{
    FW_AUTO_TEXT fw_text text = {0};
    FW_EACH (match, *matches) {
        json_array_append_new(json_object_get(call->document, "nearest"), describe(match));
        fw_text_add(&text, "\n ");
        add_differences(&text, match);
        fw_text_printf(&text, ":\n    %s", match->entry->url);
    }
    if (text.length)
        fw_cli_note(call, "the nearest wheels are for%s", text.data);
}

static void note_newer(const fw_call *call, const fw_wanted *wanted, const fw_catalog *catalog,
                       const fw_traits *found)
{
    fw_needs newer = wanted->needs;
    FW_EACH (entry, catalog->wheels)
        if (!entry->discarded && fw_equal(entry->traits.project, found->project) &&
            fw_natural_order(entry->traits.version,
                             newer.version ? newer.version : found->version) > 0)
            newer.version = entry->traits.version;
    if (!newer.version)
        return;
    FW_AUTO_MATCHES fw_matches matches = fw_which(catalog, wanted->facts, &newer);
    FW_AUTO_TEXT fw_text text = {0};
    FW_EACH (match, matches)
        if (!text.length && fw_equal(match->entry->traits.version, newer.version))
            add_differences(&text, match);
    FW_AUTO_FREE char *why =
        text.length ? fw_format(": the nearest is for%s", text.data) : fw_copy("");
    fw_cli_note(call, "this is %s. %s is newer, but has no complete wheel that fits%s",
                found->version, newer.version, why);
}

const fw_entry *fw_wanted_find(const fw_call *call, const fw_wanted *wanted,
                               const fw_catalog *catalog, fw_matches *matches)
{
    *matches = fw_which(catalog, wanted->facts, &wanted->needs);
    bool fits = matches->count && !matches->items[0].differences.count;
    json_object_update_new(
        call->document,
        json_pack("{so?s[]}", "wheel", fits ? describe(matches->items) : NULL, "nearest"));
    if (!fits) {
        show_nearest(call, matches);
        return NULL;
    }
    const fw_traits *traits = &matches->items[0].entry->traits;
    if (*traits->variant && !wanted->needs.choices)
        fw_cli_warn(call, "this is a special build (%s), which may lack GPUs or kernels",
                    traits->variant);
    if (matches->items[0].may_lack_gpu)
        fw_cli_warn(call,
                    "its label says only %s, and whether it has code for this GPU depends on the "
                    "minor version; `fawheel verify` tells",
                    traits->toolkit);
    if (!fw_equal(traits->torch, wanted->needs.torch))
        fw_cli_warn(call, "it was built for torch %s, and this one is %s, whose symbols may differ",
                    traits->torch, wanted->environment.whole_torch);
    if (!wanted->needs.version && !wanted->needs.commit)
        note_newer(call, wanted, catalog, traits);
    return matches->items[0].entry;
}
