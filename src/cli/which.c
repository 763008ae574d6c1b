/* `fawheel which`: the URL of the one wheel that fits. */
#include <stdio.h>

#include "cli.h"
#include "fawheel/base/markup.h"
#include "repository.h"
#include "wanted.h"

/* NULL, with the reason in `why_not`, if `build` cannot make it. */
static char *build_line(fw_wanted *wanted, const fw_catalog *catalog, fw_error *why_not)
{
    fw_cxx_abi of_release;
    fw_cxx_abi abi = fw_needs_abi(wanted->facts, &wanted->needs, &of_release);
    if (!fw_wanted_choose_cell(wanted, catalog, why_not))
        return NULL;
    if (of_release && abi != of_release) {
        fw_fail(why_not, FW_ERROR_FAILED,
                "PyTorch's own torch %s has the other C++ ABI; `fawheel install` builds against "
                "the one that is installed",
                wanted->environment.torch);
        return NULL;
    }
    fw_text line = {0};
    fw_text_add(&line, "fawheel build");
    FW_EACH (flag, wanted->cell) {
        fw_text_printf(&line, " --%s ", flag->key);
        fw_add_shell_word(&line, flag->text);
    }
    return fw_text_take(&line);
}

static bool show_fit(const fw_call *call, fw_store *store, const fw_entry *entry,
                     const fw_signing *signing, fw_error *err)
{
    fw_digest digest;
    if (!fw_cli_check_signer(call, store, entry, signing, &digest, err))
        return false;
    const char *folder = fw_args_string(call->args, "download");
    FW_AUTO_FREE char *path =
        folder ? fw_cli_download(call, store, entry, digest, folder, err) : NULL;
    if (folder && !path)
        return false;
    if (entry->traits.triton)
        fw_cli_note(call, "a Triton wheel works only with %s=TRUE at run time",
                    fw_project_default()->variables.triton);
    /* With the signed hash in the address, pip and uv take no other bytes. */
    FW_AUTO_FREE char *url =
        fw_format("%s%s%s", entry->url, *digest.hex ? "#sha256=" : "", digest.hex);
    if (*digest.hex)
        json_object_update_new(json_object_get(call->document, "wheel"),
                               json_pack("{ss ss}", "url", url, "sha256", digest.hex));
    if (!call->document)
        puts(path ? path : url);
    else if (path)
        json_object_set_new(call->document, "path", fw_json_text(path));
    return true;
}

static bool run(const fw_call *call, fw_error *err)
{
    FW_AUTO_WANTED fw_wanted wanted = {0};
    FW_AUTO(fw_store_close) fw_store *store = NULL;
    FW_AUTO_RELEASES fw_releases releases = {0};
    FW_AUTO_SIGNING fw_signing signing = {0};
    if (!fw_wanted_read(call, "gpu", &wanted, err) || !fw_cli_signing(call, &signing, err) ||
        !fw_cli_listing(call, &store, &releases, err))
        return false;
    FW_AUTO_CATALOG fw_catalog catalog = fw_catalog_make(&releases, (fw_catalog_options){0});
    FW_AUTO_MATCHES fw_matches matches = {0};
    FW_AUTO_ERROR fw_error why_not = {0};
    const fw_entry *entry = fw_wanted_find(call, &wanted, &catalog, &matches);
    FW_AUTO_FREE char *build = build_line(&wanted, &catalog, &why_not);
    json_object_update_new(call->document, json_pack("{ss?so}", "build", build, "reason",
                                                     fw_json_text(why_not.message)));
    if (entry)
        return show_fit(call, store, entry, &signing, err);
    const fw_needs *needs = &wanted.needs;
    FW_AUTO_FREE char *gpus = fw_strings_join(&needs->gpus, ", ");
    fw_fail(err, FW_ERROR_FAILED, "no wheel of %s fits Python %s, torch %s and %s on %s%s%s",
            needs->project, needs->python, needs->torch, needs->toolkit, needs->platform,
            *gpus ? ", with the GPU " : "", gpus);
    if (!build)
        return fw_error_hint(err, "no command makes it either: %s", why_not.message);
    return fw_error_hint(err, "%sthis makes it: %s",
                         wanted.environment.interpreter
                             ? "`fawheel install` builds and installs one here; in a container, "
                             : "",
                         build);
}

static const fw_option_group which_options = {
    "Wheel",
    (const fw_option[]){
        FW_WANTED_OPTIONS,
        {"gpu", "GPU", .help = "8.6, sm_120 or gfx1100 (default without versions: this machine's)",
         .repeatable = true},
        {"cxx11-abi", "0|1",
         .help = "torch's C++ ABI (default: the current torch's, or its release's)"},
        {"glibc", "VERSION", .help = "2.28 (default without --platform: this machine's)"},
        {"label", "GLOB", .help = "Take only a wheel whose label matches: '*.sm90'"},
        {"download", "DIR", .help = "Fetch the wheel, check its hash, and print its path"},
        FW_SIGNERS_OPTION("Fail unless one of these keys signed the wheel's provenance"),
        {0},
    },
};

const fw_command fw_which_command = {
    .name = "which",
    .summary = "Print the URL of the wheel that fits an environment",
    .description =
        "Without versions, it asks the current Python for its own and its torch's, and "
        "takes this machine's platform, glibc and GPU. If no wheel fits, it shows the nearest "
        "ones, how they differ, and the command that builds the missing one.",
    .groups = {&fw_listing_options, &fw_environment_options, &which_options},
    .examples =
        {
            {"For the current environment", "which --repo me/wheels"},
            {"From a private repository", "which --repo me/wheels --download ."},
            {"For another machine",
             "which --repo me/wheels --python 3.12 --torch 2.9.1 --cuda 12.8 "
             "--platform linux_x86_64"},
        },
    .run = run,
};
