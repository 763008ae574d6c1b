/* `fawheel install`: a wheel that works in the current Python environment, published or built. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "build.h"
#include "cli.h"
#include "engines.h"
#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "fawheel/matrix/version.h"
#include "fawheel/plan/render.h"
#include "fawheel/wheel/verify.h"
#include "installer.h"
#include "planning.h"
#include "repository.h"

#define LONG_BUILD_SECONDS 300

typedef struct {
    const fw_call *call;
    fw_wanted wanted;
    fw_planning planning;
    fw_signing signing;
    fw_plan *plan; /* NULL, with the reason in `why_not`, if no wheel can be built. */
    fw_error why_not;
    json_t *choices; /* Never NULL. */
    char *folder;    /* For the wheel and its log. */
} installation;

static void clear_installation(installation *self)
{
    fw_wanted_clear(&self->wanted);
    fw_planning_clear(&self->planning);
    fw_signing_clear(&self->signing);
    fw_plan_release(&self->plan);
    fw_error_clear(&self->why_not);
    json_decref(self->choices);
    free(self->folder);
}

static bool has(const installation *self, const char *option)
{
    return fw_args_flag(self->call->args, option);
}

static void describe_environment(const installation *self)
{
    const fw_environment *environment = &self->wanted.environment;
    const fw_needs *needs = &self->wanted.needs;
    const char *python = fw_json_string(environment->interpreter, "executable");
    FW_AUTO_FREE char *gpus = fw_strings_join(&needs->gpus, ", ");
    fw_cli_note(self->call, "%s is Python %s with torch %s; the wheel is for %s and %s%s", python,
                environment->python, environment->whole_torch, needs->toolkit,
                *gpus ? "the GPU target " : "any GPU, as none was found", gpus);
    json_object_set_new(self->call->document, "environment",
                        json_pack("{ss ss ss ss so}", "interpreter", python, "python",
                                  environment->python, "torch", environment->whole_torch, "toolkit",
                                  needs->toolkit, "gpus", fw_json_strings(&needs->gpus)));
}

/* Each environment has a folder of its own, since wheels of one name may differ between them. */
static bool choose_folder(installation *self, fw_error *err)
{
    const char *python = fw_json_string(self->wanted.environment.interpreter, "executable");
    FW_AUTO_FREE char *parent = has(self, "out") ? NULL : fw_cache_folder("install", err);
    self->folder = parent ? fw_format("%s/%.12s", parent, fw_sha256(python, strlen(python)).hex)
                          : fw_copy(fw_args_string(self->call->args, "out"));
    return self->folder != NULL;
}

/* The plan tells which kernels are needed, also of a published wheel. False is for bad input. */
static bool make_plan(installation *self, fw_error *err)
{
    fw_wanted *wanted = &self->wanted;
    self->choices = json_object();
    wanted->own_toolkit = fw_args_string(self->call->args, "cuda");
    if (wanted->own_toolkit &&
        (wanted->environment.rocm ||
         fw_version_compare(fw_version_parse(wanted->own_toolkit),
                            fw_version_parse(wanted->environment.toolkit), 1)))
        return fw_fail(err, FW_ERROR_USAGE, "--cuda %s cannot build for a torch of %s",
                       wanted->own_toolkit, wanted->needs.toolkit) ||
               fw_error_hint(err, "give one of torch's major version, or leave it out");
    if (!fw_wanted_choose_cell(wanted, NULL, &self->why_not))
        return true;
    /* PyPI's archive is one download, and is within reach where GitHub is not. */
    if (!has(self, "source") && fw_equal(wanted->needs.project, fw_project_default()->name))
        fw_wanted_add_flag(wanted, "source", "pypi");
    self->planning.cell = (fw_key_flags){wanted->cell.items, wanted->cell.count};
    self->planning.options.has_torch = true;
    if (!fw_planning_read(&self->planning, self->call, err))
        return false;
    self->plan = fw_planning_plan(&self->planning, NULL, self->call, err);
    if (!self->plan)
        return false;
    if (self->plan->jobs.count) {
        json_object_update(self->choices, self->plan->jobs.items[0].choices);
        return true;
    }
    fw_fail(&self->why_not, FW_ERROR_FAILED, "%s", self->plan->refused.items[0].reason);
    fw_plan_release(&self->plan);
    return true;
}

static void announce(const installation *self, const char *action, const char *words)
{
    json_object_set_new(self->call->document, "action", json_string(action));
    FW_AUTO_TEXT fw_text text = {0};
    fw_text_printf(&text, "Would %s ", action);
    fw_text_add_printable(&text, words, true);
    fw_text_add(&text, ", and install it.\n");
    if (!has(self, "dry-run"))
        fw_cli_note(self->call, "%sing %s", action, words);
    else if (!self->call->document)
        fw_cli_print(self->call, &text);
}

/* True, with the error as a warning, if a build may take the published wheel's place. */
static bool pass_over(const installation *self, fw_error *err)
{
    if (has(self, "no-build") || !fw_cancel_check(self->call->cancel, err))
        return false;
    fw_cli_warn(self->call, "the published wheel is of no use here: %s", err->message);
    fw_error_clear(err);
    return true;
}

/* Sets `is_done` unless a build must follow. */
static bool take_published(installation *self, bool *is_done, fw_error *err)
{
    const fw_call *call = self->call;
    FW_AUTO(fw_store_close) fw_store *store = NULL;
    FW_AUTO_RELEASES fw_releases releases = {0};
    if (!fw_cli_listing(call, &store, &releases, err))
        return false;
    FW_AUTO_CATALOG fw_catalog catalog = fw_catalog_make(&releases, (fw_catalog_options){0});
    FW_AUTO_MATCHES fw_matches matches = {0};
    self->wanted.needs.choices = self->choices;
    const fw_entry *entry = fw_wanted_find(call, &self->wanted, &catalog, &matches);
    if (!entry)
        return true;
    fw_digest digest;
    if (!fw_cli_check_signer(call, store, entry, &self->signing, &digest, err))
        return err->kind == FW_ERROR_FAILED && pass_over(self, err);
    announce(self, "download", entry->url);
    *is_done = has(self, "dry-run");
    if (*is_done)
        return true;
    FW_AUTO_FREE char *path = fw_cli_download(call, store, entry, digest, self->folder, err);
    if (!path)
        return false;
    bool is_unfit = true;
    fw_expectations expected = {.archs = entry->traits.triton ? NULL : &self->wanted.needs.gpus,
                                .projects = self->wanted.project->wheel_checks,
                                .label_may_be_outside = true};
    *is_done = fw_wheel_verify(path, expected, call->cancel, err) &&
               fw_installer_install(call, &self->wanted, path, self->choices, &is_unfit, err);
    if (*is_done)
        return true;
    unlink(path);
    return is_unfit && pass_over(self, err);
}

static void announce_build(const installation *self)
{
    const fw_job *job = &self->plan->jobs.items[0];
    FW_AUTO_JSON json_t *plan = fw_plan_document(self->plan, NULL);
    json_t *forecast = json_object_get(plan, "forecast");
    double seconds = fw_json_number(forecast, "seconds");
    json_object_update_new(self->call->document,
                           json_pack("{sssO}", "builds", job->wheel, "forecast", forecast));
    announce(self, "build", job->wheel);
    if (job->backend == FW_BACKEND_TRITON)
        return;
    int cpus = self->plan->budget.cpus;
    if (job->units)
        fw_cli_note(self->call,
                    "with an empty cache that takes about %s on %d core%s; a stopped build resumes",
                    fw_duration_label(seconds).text, cpus, fw_plural((uint64_t)cpus));
    else
        fw_cli_note(self->call, "that can take hours, and the time left shows once it compiles; a "
                                "stopped build resumes");
    FW_AUTO_TEXT fw_text ways = {0};
    if (job->archs.count > 1 && !self->wanted.needs.gpus.count)
        fw_text_printf(&ways, "\n  --archs %s: only the GPU that it will run on",
                       job->archs.items[1]);
    if (!has(self, "model") && !has(self, "head-dims") && job->project->kernels)
        fw_text_add(&ways,
                    "\n  --model DIR: only the kernels of the model whose config.json is there");
    if (!has(self, "inference") && job->project->switches.macro)
        fw_text_add(&ways, "\n  --inference: nothing that only training needs");
    if (!fw_cli_has_listing(self->call->args))
        fw_text_add(
            &ways,
            "\n  --repo OWNER/NAME: a wheel from the releases of a publisher whom you trust");
    if (ways.length && (!job->units || seconds > LONG_BUILD_SECONDS))
        fw_cli_note(self->call, "to make it shorter, add%s", ways.data);
}

static bool report_build(const fw_plan *plan, const fw_outcomes *outcomes,
                         const fw_run_options *options, const fw_call *call, fw_error *err)
{
    bool is_quiet = !call->document && outcomes->items[0].state == FW_JOB_BUILT;
    return is_quiet || fw_build_summary(plan, outcomes, options, call, err);
}

static bool build(installation *self, fw_error *err)
{
    const json_t *interpreter = self->wanted.environment.interpreter;
    const char *python = fw_json_string(interpreter, "executable");
    /* The job runs as if the environment were active, with any compiler that it holds. */
    FW_AUTO_FREE char *path = fw_format("%.*s:%s", (int)(fw_base_name(python) - python) - 1, python,
                                        fw_getenv("PATH") ? fw_getenv("PATH") : "/usr/bin:/bin");
    setenv("PATH", path, true);
    FW_AUTO(fw_executors_close) fw_executors executors = {0};
    FW_AUTO_JSON json_t *pins = json_object();
    if (!fw_engines_connect(self->call, FW_LOCAL_ADDRESS, self->planning.cap, &executors, err))
        return false;
    fw_run_options options = {
        .executors = executors,
        .pins = pins,
        .out = self->folder,
        .cache = fw_args_string(self->call->args, "cache"),
        .driver = {.no_twin = true, .cache_limit = FW_DEFAULT_CACHE_LIMIT},
        .interpreter = interpreter,
        .slots_forced = self->planning.options.forced.max_jobs > 0,
        .force = true,
        .signing = &self->signing,
        .cancel = self->call->cancel,
    };
    if (!fw_name_plan(self->plan, self->call, err) ||
        !fw_build_plan(self->plan, &options, report_build, self->call, err))
        return false;
    FW_AUTO_FREE char *wheel = fw_format("%s/%s", self->folder, self->plan->jobs.items[0].wheel);
    bool is_unfit = false;
    return fw_installer_install(self->call, &self->wanted, wheel, self->choices, &is_unfit, err);
}

static bool provide(installation *self, fw_error *err)
{
    bool looks = fw_cli_has_listing(self->call->args);
    bool is_done = false;
    if (looks && !take_published(self, &is_done, err))
        return false;
    if (is_done)
        return true;
    if (has(self, "no-build"))
        return fw_fail(err, FW_ERROR_FAILED, "no published wheel fits") ||
               fw_error_hint(err, "leave out --no-build, and one is built here");
    if (!self->plan)
        return fw_error_copy(err, &self->why_not) ||
               fw_error_wrap(err, looks ? "no published wheel fits, and none can be built"
                                        : "no wheel can be built");
    announce_build(self);
    return has(self, "dry-run") || build(self, err);
}

static bool run(const fw_call *call, fw_error *err)
{
    FW_AUTO(clear_installation) installation self = {call, .wanted.is_installed = true};
    if (has(&self, "no-build") && !fw_cli_has_listing(call->args))
        return fw_fail(err, FW_ERROR_USAGE, "--no-build needs the releases to look in") ||
               fw_error_hint(err, "add --repo OWNER/NAME, --store WHERE or --assets FILE");
    if (!fw_cli_signing(call, &self.signing, err) ||
        !fw_wanted_read(call, "archs", &self.wanted, err))
        return false;
    describe_environment(&self);
    if (!make_plan(&self, err) || !fw_installer_check(&self.wanted, err) ||
        !choose_folder(&self, err) || !provide(&self, err))
        return false;
    if (!has(&self, "out") && !has(&self, "dry-run"))
        fw_tree_remove(self.folder);
    return true;
}

static const fw_option_group install_options = {
    "Install",
    (const fw_option[]){
        FW_INTERPRETER_OPTION,
        {"repo", "OWNER/NAME", .help = "First look in its releases for a wheel that fits"},
        FW_STORE_OPTION("Or in this folder, s3://BUCKET/PREFIX or web address"),
        {"assets", "FILE", .help = "Or in a saved listing, as the API gives it"},
        FW_SIGNERS_OPTION("Take a published wheel only if one of these keys signed it"),
        {"no-build", .help = "Fail if no published wheel fits"},
        {"dry-run", .help = "Say what would be done, and change nothing"},
        {"out", "DIR", .help = "Keep the wheel and its log there"},
        {0},
    },
};

static const fw_option_group wheel_options = {
    "Wheel (separate several values with commas)",
    (const fw_option[]){
        FW_MODEL_OPTION,
        FW_INFERENCE_OPTION,
        {"archs", "LIST", .help = "GPU targets (default: this machine's GPUs; with none, all)",
         .repeatable = true},
        {"head-dims", "LIST", .help = "Only these head dimensions, and those of --model",
         .repeatable = true},
        {"dtypes", "LIST", .help = "Only these of fp16 and bf16, and those of --model",
         .repeatable = true},
        {"disable", "LIST", .help = "Leave out these features, such as alibi", .repeatable = true},
        FW_WANTED_OPTIONS,
        {0},
    },
};

static const fw_option_group building_options = {
    "Building",
    (const fw_option[]){
        {"source", "WHERE", .help = "A git URL or repository, or an archive (default: pypi)"},
        {"cuda", "VERSION", .help = "The toolkit, of torch's major version (default: torch's own)"},
        {"env", "NAME=VALUE", .help = "A variable for setup.py, such as CXX", .repeatable = true},
        {"facts", "FILE", .help = "Use these facts about torch builds and tags"},
        {"cpus", "N", .help = "Use at most this many CPUs"},
        {"memory", "SIZE", .help = "Use at most this much memory, e.g. 16G"},
        {"cache", "NAME", .help = "Which of this machine's kernel caches to use"},
        {0},
    },
};

const fw_command fw_install_command = {
    .name = "install",
    .summary = "Give the current Python a flash-attention that works",
    .description = "Takes a published wheel that fits this Python, torch and GPU, or else builds "
                   "one on this machine, with no Docker. The wheel is imported, and tried on the "
                   "GPU if there is one, before the environment's own pip or uv installs it. torch "
                   "is never changed, and a failure leaves the environment as it was.",
    .groups = {&install_options, &wheel_options, &building_options},
    .examples =
        {
            {"Only what one model needs to run: minutes", "install --model ./llama --inference"},
            {"A published wheel if one fits", "install --repo me/wheels"},
            {"On a login node, for the cluster's H100s", "install --archs 90 --dry-run"},
        },
    .run = run,
};
