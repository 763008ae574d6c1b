#include "help.h"

#include <string.h>

#define COMMAND_COLUMN 16
#define OPTION_COLUMN 24

typedef struct {
    fw_text text;
    const fw_terminal *terminal;
    size_t width;
} help;

static void add_heading(help *out, const char *title)
{
    fw_text_add(&out->text, "\n");
    fw_text_add_styled(&out->text, out->terminal, FW_STYLE_BOLD, title);
    fw_text_add(&out->text, ":\n");
}

static void add_entry(help *out, size_t column, const char *term, const char *meaning)
{
    size_t used = 2 + strlen(term);
    fw_text_add(&out->text, "  ");
    fw_text_add_styled(&out->text, out->terminal, FW_STYLE_CYAN, term);
    if (used + 2 > column) {
        fw_text_add(&out->text, "\n");
        used = 0;
    }
    fw_text_printf(&out->text, "%*s", (int)(column - used), "");
    fw_text_add_prose(&out->text, meaning, column, out->width);
}

static void add_options(help *out, const fw_command *command)
{
    const fw_option_group *group;
    for (size_t i = 0; (group = fw_command_group(command, i)); i++) {
        add_heading(out, group->title);
        for (const fw_option *option = group->options; option->name; option++) {
            FW_AUTO_TEXT fw_text term = {0};
            fw_text_printf(&term, "--%s", option->name);
            if (option->argument)
                fw_text_printf(&term, " %s", option->argument);
            if (option->repeatable && !fw_equal(option->argument, "LIST"))
                fw_text_add(&term, "...");
            add_entry(out, OPTION_COLUMN, term.data, option->help);
        }
    }
}

/* A long example breaks only before an option, so that it can still be pasted into a shell. */
static void add_example(help *out, const fw_example *example)
{
    FW_AUTO_FREE char *comment = fw_format("  # %s", example->purpose);
    fw_text_add_styled(&out->text, out->terminal, FW_STYLE_DIM, comment);
    FW_AUTO_FREE char *marked = fw_replace(example->arguments, " --", "\n--");
    FW_AUTO_STRINGS fw_strings pieces = {0};
    fw_strings_split(&pieces, marked, "\n");
    fw_text_add(&out->text, "\n  fawheel ");
    fw_text_add_wrapped(&out->text, &pieces, strlen("  fawheel "), out->width, " \\");
}

static void describe_command(help *out, const fw_command *command)
{
    fw_text_add_prose(&out->text, command->summary, 0, out->width);
    add_heading(out, "Usage");
    fw_text_printf(&out->text, "  fawheel %s [OPTION...]%s%s\n", command->name,
                   command->operands ? " " : "", command->operands ? command->operands : "");

    FW_AUTO_STRINGS fw_strings paragraphs = {0};
    fw_strings_split(&paragraphs, command->description ? command->description : "", "\n");
    FW_EACH (paragraph, paragraphs) {
        fw_text_add(&out->text, "\n");
        fw_text_add_prose(&out->text, *paragraph, 0, out->width);
    }
    add_options(out, command);
    if (command->examples[0].arguments)
        add_heading(out, "Examples");
    for (size_t i = 0; i < FW_MOST_EXAMPLES && command->examples[i].arguments; i++)
        add_example(out, &command->examples[i]);
}

static void list_commands(help *out, const fw_command *const *commands, const char *family)
{
    fw_text_add_prose(&out->text, "Build, verify and publish flash-attention wheels", 0,
                      out->width);
    add_heading(out, "Usage");
    fw_text_add(&out->text, "  fawheel COMMAND [OPTION...]\n");
    add_heading(out, "Commands");
    for (; *commands; commands++)
        if (!family || fw_starts_with((*commands)->name, family))
            add_entry(out, COMMAND_COLUMN, (*commands)->name, (*commands)->summary);
    add_options(out, NULL);
    fw_text_add(&out->text, "\n");
    fw_text_add_prose(&out->text,
                      "'fawheel COMMAND --help' shows a command's options and examples.", 0,
                      out->width);
}

char *fw_help_text(const fw_command *const *commands, const fw_args *args,
                   const fw_terminal *terminal)
{
    help out = {.terminal = terminal, .width = fw_prose_width(terminal)};
    if (args->command)
        describe_command(&out, args->command);
    else
        list_commands(&out, commands, args->family);
    return fw_text_take(&out.text);
}
