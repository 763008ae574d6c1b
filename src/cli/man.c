/* `fawheel man`: the man page, derived from the table of commands. */
#include <stdio.h>

#include "args.h"

static const char *const variables[][2] = {
    {"DOCKER_HOST, DOCKER_CONTEXT", "The engine, unless --engine names one."},
    {"GH_TOKEN, GITHUB_TOKEN", "The token for releases. No log or container gets it."},
    {"GITHUB_API_URL, GITHUB_REPOSITORY", "The server, and the default repository."},
    {"MAX_JOBS, NVCC_THREADS", "Replace the computed number of compilers and of their threads."},
    {"GPU_ARCHS, PYTORCH_ROCM_ARCH", "The default targets of ROCm cells."},
    {"XDG_CACHE_HOME", "Sources and packs lie in its folder fawheel."},
    {"NO_COLOR", "Turns colour off."},
};

static const char *const exit_codes[][2] = {
    {"0", "Done, or nothing was left to do."},
    {"1", "A job, wheel, upload or check failed. Everything else was still done."},
    {"2", "Wrong usage, or an invalid input file."},
    {"3", "--only matched nothing."},
    {"4", "The engine or GitHub cannot be reached, or refuses the credentials."},
    {"130, 143, 129", "Stopped by SIGINT, SIGTERM or SIGHUP."},
};

/* `before` is roff, and `text` stays text. */
static void add_line(fw_text *out, const char *before, const char *text)
{
    fw_text_printf(out, "%s\\&", before);
    for (const char *c = text; *c; c++) {
        switch (*c) {
        case '-':
            fw_text_add(out, "\\-");
            break;
        case '\\':
            fw_text_add(out, "\\e");
            break;
        case '\'':
            fw_text_add(out, "\\(aq");
            break;
        case '\n':
            fw_text_add(out, "\n.PP\n\\&");
            break;
        default:
            fw_text_add_n(out, c, 1);
        }
    }
    fw_text_add(out, "\n");
}

static void add_entry(fw_text *out, const char *term, const char *meaning)
{
    add_line(out, ".TP\n.B ", term);
    add_line(out, "", meaning);
}

static void add_group(fw_text *out, const fw_option_group *group)
{
    for (const fw_option *option = group->options; option->name; option++) {
        FW_AUTO_FREE char *term = fw_format("--%s%s%s", option->name, option->argument ? " " : "",
                                            option->argument ? option->argument : "");
        add_entry(out, term, option->help);
    }
}

static bool is_shared(const fw_option_group *group)
{
    size_t users = 0;
    for (const fw_command *const *command = fw_commands; *command; command++)
        for (size_t i = 0; fw_command_group(*command, i); i++)
            users += fw_command_group(*command, i) == group;
    return users > 2;
}

typedef FW_ARRAY(const fw_option_group *) group_list;

static void note_shared(group_list *shared, const fw_option_group *group)
{
    FW_EACH (known, *shared)
        if (*known == group)
            return;
    *FW_APPEND(*shared) = group;
}

static void add_command(fw_text *out, const fw_command *command, group_list *shared)
{
    FW_AUTO_FREE char *usage = fw_format("fawheel %s [OPTION...] %s", command->name,
                                         command->operands ? command->operands : "");
    FW_AUTO_FREE char *prose =
        fw_format("%s. %s", command->summary, command->description ? command->description : "");
    add_line(out, ".SS ", usage);
    add_line(out, "", prose);
    FW_AUTO_TEXT fw_text others = {0};
    const fw_option_group *group;
    for (size_t i = 0; (group = fw_command_group(command, i)); i++) {
        if (!is_shared(group)) {
            add_group(out, group);
            continue;
        }
        note_shared(shared, group);
        fw_text_printf(&others, "%s %s", others.length ? ";" : "Shared options:", group->title);
    }
    add_line(out, ".PP\n", fw_text_string(&others));
    for (size_t i = 0; i < FW_MOST_EXAMPLES && command->examples[i].arguments; i++) {
        add_line(out, ".PP\n", command->examples[i].purpose);
        add_line(out, ".RS\n.B fawheel\n", command->examples[i].arguments);
        fw_text_add(out, ".RE\n");
    }
}

static bool run(const fw_call *call, fw_error *err)
{
    (void)err;
    FW_AUTO_TEXT fw_text page = {0};
    fw_text_add(
        &page,
        ".TH FAWHEEL 1 \"\" \"fawheel " FW_VERSION "\"\n.nh\n.ad l\n"
        ".SH NAME\nfawheel \\- build, verify and publish flash-attention wheels\n"
        ".SH SYNOPSIS\n.B fawheel\nCOMMAND [OPTION...]\n"
        ".SH DESCRIPTION\nfawheel turns a matrix file into verified wheels for CUDA and ROCm.\n"
        "It builds them in containers, compiles each kernel once, and uploads them to GitHub "
        "Releases.\n"
        "The whole manual is installed in share/doc/fawheel.\n.SH COMMANDS\n");
    FW_AUTO_ARRAY group_list shared = {0};
    for (const fw_command *const *command = fw_commands; *command; command++)
        add_command(&page, *command, &shared);
    fw_text_add(&page, ".SH SHARED OPTIONS\n");
    FW_EACH (group, shared) {
        add_line(&page, ".SS ", (*group)->title);
        add_group(&page, *group);
    }
    fw_text_add(&page, ".SH ENVIRONMENT\n");
    for (size_t i = 0; i < FW_COUNT(variables); i++)
        add_entry(&page, variables[i][0], variables[i][1]);
    fw_text_add(&page, ".SH EXIT STATUS\n");
    for (size_t i = 0; i < FW_COUNT(exit_codes); i++)
        add_entry(&page, exit_codes[i][0], exit_codes[i][1]);
    if (call->document)
        json_object_set_new(call->document, "page", fw_json_text(page.data));
    else
        fputs(page.data, stdout);
    return true;
}

const fw_command fw_man_command = {
    .name = "man",
    .summary = "Print the man page",
    .examples = {{"For `man -l -` to show", "man"}},
    .run = run,
};
