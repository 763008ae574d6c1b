/* `fawheel verify`: checking wheels without running them. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "fawheel/project/facts.h"
#include "fawheel/publish/verify.h"
#include "repository.h"
#include "wheel_paths.h"

static bool check_glibc(const char *glibc, fw_error *err)
{
    int64_t minor;
    if (!glibc || (fw_starts_with(glibc, "2.") && fw_parse_integer(glibc + 2, 0, 999, &minor)))
        return true;
    fw_fail(err, FW_ERROR_USAGE, "--glibc: '%s' is not a version of glibc", glibc);
    return fw_error_hint(err, "write it as in 2.28");
}

static void add_list(fw_text *text, const char *title, const fw_strings *list)
{
    FW_AUTO_FREE char *joined = fw_strings_join(list, ", ");
    if (list->count)
        fw_text_printf(text, "  %-10s %s\n", title, joined);
}

static void add_findings(fw_text *text, const fw_verdict *verdict)
{
    if (verdict->project && verdict->version)
        fw_text_printf(text, "  %-10s %s %s; %zu files, %s\n", "holds", verdict->project,
                       verdict->version, verdict->members,
                       fw_size_label(verdict->unpacked_size).text);
    add_list(text, "extension", &verdict->extensions);
    if (verdict->cpu)
        fw_text_printf(text, "  %-10s %s\n", "CPU", verdict->cpu);
    add_list(text, "GPU code", &verdict->targets);
    add_list(text, "PTX", &verdict->ptx);
    if (verdict->cxx_abi)
        fw_text_printf(text, "  %-10s %s\n", "C++ ABI", verdict->cxx_abi);
    if (verdict->glibc)
        fw_text_printf(text, "  %-10s %s\n", "glibc", verdict->glibc);
    if (verdict->glibcxx)
        fw_text_printf(text, "  %-10s %s\n", "GLIBCXX", verdict->glibcxx);
    if (verdict->manylinux)
        fw_text_printf(text, "  %-10s systems with glibc %s or later\n", "runs on",
                       verdict->manylinux);
    add_list(text, "needs", &verdict->needed);
    add_list(text, "bundles", &verdict->bundled);
    add_list(text, "RUNPATH", &verdict->runpaths);
    if (verdict->signer)
        fw_text_printf(text, "  %-10s %s\n", "signed by", verdict->signer);
}

static void add_remarks(fw_text *text, const fw_terminal *terminal, fw_style style,
                        const char *title, const fw_strings *remarks)
{
    FW_EACH (remark, *remarks) {
        FW_AUTO_FREE char *line = fw_format("  %-10s %s", title, *remark);
        fw_text_add_styled(text, terminal, style, line);
        fw_text_add(text, "\n");
    }
}

static void print_verdict(const fw_call *call, const char *path, const fw_verdict *verdict)
{
    fw_terminal terminal = fw_terminal_probe(STDOUT_FILENO, call->color);
    bool bad = verdict->problems.count > 0;
    FW_AUTO_TEXT fw_text findings = {0};
    FW_AUTO_TEXT fw_text text = {0};
    fw_text_printf(&findings, " %s\n", path);
    add_findings(&findings, verdict);
    fw_text_add_styled(&text, &terminal, bad ? FW_STYLE_RED : FW_STYLE_GREEN, bad ? "BAD" : "ok");
    fw_text_add_styled(&text, &terminal, FW_STYLE_PLAIN, findings.data);
    add_remarks(&text, &terminal, FW_STYLE_YELLOW, "warning", &verdict->warnings);
    add_remarks(&text, &terminal, FW_STYLE_RED, "problem", &verdict->problems);
    fw_cli_print(call, &text);
}

typedef struct {
    const fw_call *call;
    const fw_signing *signing;
    json_t *wheels; /* For --json. */
    size_t count;
    size_t bad;
} tally;

static void report(void *context, const char *place, const fw_verdict *verdict)
{
    tally *self = context;
    self->count++;
    self->bad += verdict->problems.count > 0;
    if (!self->call->document) {
        print_verdict(self->call, place, verdict);
        return;
    }
    json_t *entry = json_pack("{so}", "path", fw_json_text(place));
    json_object_update_new(entry, fw_verdict_document(verdict));
    json_array_append_new(self->wheels, entry);
}

static bool verify_paths(tally *self, fw_expectations expected, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings paths = {0};
    if (!fw_wheel_paths(self->call, &paths, err))
        return false;
    FW_EACH (path, paths) {
        FW_AUTO_VERDICT fw_verdict verdict = {0};
        if (!fw_verify_file(*path, expected, self->signing, &verdict, err))
            return fw_error_wrap(err, "%s", *path);
        report(self, *path, &verdict);
    }
    return true;
}

static bool verify_release(tally *self, fw_store *store, fw_expectations expected, fw_error *err)
{
    const fw_call *call = self->call;
    if (call->args->operands.count) {
        fw_fail(err, FW_ERROR_USAGE, "--%s and a path ask for different wheels",
                store->has_releases ? "repo" : "store");
        return fw_error_hint(err, "keep one; --only GLOB picks among the release's wheels");
    }
    const fw_release_verification verification = {
        .tag = fw_cli_tag(call->args, store),
        .signing = self->signing,
        .only = fw_args_list(call->args, "only"),
        .expected = expected,
        .progress_mode = call->progress,
        .color = call->color,
        .cancel = call->cancel,
        .report = report,
        .context = self,
    };
    return fw_cli_require_tag(call->args, err) && fw_verify_release(store, &verification, err);
}

static bool run(const fw_call *call, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings archs = {0};
    FW_AUTO(fw_store_close) fw_store *store = NULL;
    FW_AUTO_SIGNING fw_signing signing = {0};
    FW_AUTO_FACTS fw_facts *facts = fw_facts_load(NULL, NULL, err);
    if (!facts || !fw_facts_add_project(facts, fw_args_string(call->args, "project"), err))
        return false;
    fw_expectations expected = {.archs = &archs,
                                .glibc = fw_args_string(call->args, "glibc"),
                                .projects = fw_facts_wheel_checks(facts)};
    if (!fw_args_targets(call->args, "archs", &archs, err) || !check_glibc(expected.glibc, err) ||
        !fw_cli_store(call, &store, err) || !fw_cli_signing(call, &signing, err) ||
        (fw_args_flag(call->args, "only") && !fw_cli_require_tag(call->args, err)))
        return false;
    FW_AUTO_JSON json_t *wheels = json_array();
    json_object_set(call->document, "wheels", wheels);
    tally done = {.call = call, .signing = &signing, .wheels = wheels};
    if (store ? !verify_release(&done, store, expected, err) : !verify_paths(&done, expected, err))
        return false;
    return !done.bad || fw_fail(err, FW_ERROR_FAILED, "%zu of %zu wheel%s bad", done.bad,
                                done.count, done.count == 1 ? " is" : "s are");
}

static const fw_option_group release_options = {
    "Published wheels",
    (const fw_option[]){
        {"repo", "OWNER/NAME", .help = "The repository (default with --tag: $GITHUB_REPOSITORY)"},
        {"tag", "TAG", .help = "Download the wheels of this release, one at a time"},
        FW_STORE_OPTION("Or those of this folder, s3://BUCKET/PREFIX or web address"),
        {"only", "GLOB", .help = "Take only those whose name matches", .repeatable = true},
        {0},
    },
};

static const fw_option_group verify_options = {
    "Expectations",
    (const fw_option[]){
        {"archs", "LIST", .help = "GPU targets that must be inside: '80;90'", .repeatable = true},
        {"glibc", "VERSION", .help = "The wheels must run on this glibc: 2.28"},
        FW_SIGNERS_OPTION("One of these keys must have signed each wheel's provenance"),
        {"project", "PROJECT",
         .help = "The extension whose checks apply: a built-in name, or a project file"},
        {0},
    },
};

const fw_command fw_verify_command = {
    .name = "verify",
    .summary = "Check wheels without running them",
    .description = "Each PATH is a wheel or a folder of wheels. Checks the name against the "
                   "metadata, every hash, the extension's CPU, Python and C++ ABI, the GPU code "
                   "really inside, glibc and libstdc++, and what is bundled. `build` and `upload` "
                   "do the same before publishing.",
    .operands = "[PATH...]",
    .groups = {&verify_options, &release_options},
    .examples =
        {
            {"See what is in each wheel", "verify dist"},
            {"Check that they fit a cluster", "verify --archs '80;90' --glibc 2.28 dist"},
            {"Find the bad wheels of a release", "verify --repo me/wheels --tag v1"},
        },
    .run = run,
};
