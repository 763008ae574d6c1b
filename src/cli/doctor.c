/* `fawheel doctor`: what would stop a build here, and how to mend it. */
#include <stdio.h>
#include <unistd.h>

#include "doctor_checks.h"
#include "engines.h"
#include "repository.h"

#define WORDS_COLUMN 20

static const struct {
    const char *name;
    fw_style style;
} healths[] = {
    [FW_HEALTH_OK] = {"ok", FW_STYLE_GREEN},
    [FW_HEALTH_NOTE] = {"note", FW_STYLE_CYAN},
    [FW_HEALTH_WARNING] = {"warning", FW_STYLE_YELLOW},
    [FW_HEALTH_FAILED] = {"failed", FW_STYLE_RED},
};

static void show(const fw_findings *findings, const fw_call *call)
{
    fw_terminal terminal = fw_terminal_probe(STDOUT_FILENO, call->color);
    FW_AUTO_TEXT fw_text text = {0};
    FW_EACH (finding, *findings) {
        FW_AUTO_FREE char *health = fw_format("%-9s", healths[finding->health].name);
        fw_text_add_styled(&text, &terminal, healths[finding->health].style, health);
        fw_text_printf(&text, "%-11s", finding->check);
        fw_text_add_prose(&text, finding->words.message, WORDS_COLUMN, fw_prose_width(&terminal));
        if (!finding->words.hint)
            continue;
        FW_AUTO_FREE char *hint = fw_format("hint: %s", finding->words.hint);
        fw_text_printf(&text, "%*s", WORDS_COLUMN, "");
        fw_text_add_prose(&text, hint, WORDS_COLUMN, fw_prose_width(&terminal));
    }
    fputs(text.data, stdout);
}

static void describe(const fw_findings *findings, json_t *document)
{
    json_t *checks = json_array();
    FW_EACH (finding, *findings)
        json_array_append_new(checks, json_pack("{sssssoso}", "check", finding->check, "status",
                                                healths[finding->health].name, "message",
                                                fw_json_text(finding->words.message), "hint",
                                                fw_json_text(finding->words.hint)));
    json_object_set_new(document, "checks", checks);
}

static bool run(const fw_call *call, fw_error *err)
{
    FW_AUTO(fw_executors_close) fw_executors executors = {0};
    fw_store_options named;
    if (!fw_engines_parse(call, NULL, (fw_resources){0}, &executors, err) ||
        !fw_cli_store_named(call, &named, err))
        return false;
    FW_AUTO(fw_findings_clear) fw_findings findings = {0};
    FW_EACH (executor, executors)
        fw_check_executor(*executor, &findings, call->cancel);
    fw_check_cache_folder(&findings);
    fw_check_token(named, fw_args_string(call->args, "tag"), &findings, call->cancel);
    if (call->document)
        describe(&findings, call->document);
    else
        show(&findings, call);
    FW_EACH (finding, findings)
        if (finding->health == FW_HEALTH_FAILED)
            return fw_fail(err, finding->words.kind, "the check of the %s failed", finding->check);
    return true;
}

static const fw_option_group doctor_options = {
    "Publishing",
    (const fw_option[]){
        {"repo", "OWNER/NAME", .help = "Try the token on this repository; nothing is changed"},
        {"tag", "TAG", .help = "Check too that this release can take wheels"},
        FW_STORE_OPTION("Or that this folder or s3://BUCKET/PREFIX can"),
        {0},
    },
};

const fw_command fw_doctor_command = {
    .name = "doctor",
    .summary = "Check the engine, memory, disk, emulation and token",
    .description = "Says how to mend whatever it finds. Only a failed check makes it fail.",
    .groups = {&doctor_options, &fw_engine_options},
    .examples =
        {
            {"Before a first build", "doctor"},
            {"Before publishing from another machine",
             "doctor --engine ssh://me@big --repo me/wheels"},
        },
    .run = run,
};
