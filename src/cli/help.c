#include "help.h"

#include <string.h>

#include "fawheel/term/wrap.h"

#define COMMAND_COLUMN 16
#define OPTION_COLUMN 24

static void add_heading(fw_page *out, const char *title)
{
    fw_text_add(&out->text, "\n");
    fw_text_add_styled(&out->text, out->terminal, FW_STYLE_BOLD, title);
    fw_text_add(&out->text, ":\n");
}

static void add_entry(fw_page *out, size_t column, const char *term, const char *meaning)
{
    size_t used = 2 + strlen(term);
    fw_text_add(&out->text, "  ");
    fw_text_add_styled(&out->text, out->terminal, FW_STYLE_CYAN, term);
    if (used + 2 > column) {
        fw_text_add(&out->text, "\n");
        used = 0;
    }
    fw_text_printf(&out->text, "%*s", (int)(column - used), "");
    fw_page_prose(out, column, meaning);
}

static void add_options(fw_page *out, const fw_command *command)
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
static void add_example(fw_page *out, const fw_example *example)
{
    FW_AUTO_FREE char *comment = fw_format("  # %s", example->purpose);
    fw_text_add_styled(&out->text, out->terminal, FW_STYLE_DIM, comment);
    FW_AUTO_FREE char *marked = fw_replace(example->arguments, " --", "\n--");
    FW_AUTO_STRINGS fw_strings pieces = {0};
    fw_strings_split(&pieces, marked, "\n");
    fw_text_add(&out->text, "\n  fawheel ");
    fw_text_add_wrapped(&out->text, &pieces, strlen("  fawheel "), out->width, " \\");
}

static void describe_command(fw_page *out, const fw_command *command)
{
    fw_page_prose(out, 0, command->summary);
    add_heading(out, "Usage");
    fw_text_printf(&out->text, "  fawheel %s [OPTION...]%s%s\n", command->name,
                   command->operands ? " " : "", command->operands ? command->operands : "");

    FW_AUTO_STRINGS fw_strings paragraphs = {0};
    fw_strings_split(&paragraphs, command->description ? command->description : "", "\n");
    FW_EACH (paragraph, paragraphs) {
        fw_text_add(&out->text, "\n");
        fw_page_prose(out, 0, *paragraph);
    }
    add_options(out, command);
    if (command->examples[0].arguments)
        add_heading(out, "Examples");
    for (size_t i = 0; i < FW_MOST_EXAMPLES && command->examples[i].arguments; i++)
        add_example(out, &command->examples[i]);
}

static void list_commands(fw_page *out, const fw_command *const *commands, const char *family)
{
    fw_page_prose(out, 0, "Build, verify and publish flash-attention wheels");
    add_heading(out, "Usage");
    fw_text_add(&out->text, "  fawheel COMMAND [OPTION...]\n");
    add_heading(out, "Commands");
    for (; *commands; commands++)
        if (!family || fw_starts_with((*commands)->name, family))
            add_entry(out, COMMAND_COLUMN, (*commands)->name, (*commands)->summary);
    add_options(out, NULL);
    fw_text_add(&out->text, "\n");
    fw_page_prose(out, 0, "'fawheel COMMAND --help' shows a command's options and examples.");
}

char *fw_help_text(const fw_command *const *commands, const fw_args *args,
                   const fw_terminal *terminal)
{
    fw_page out = fw_page_for(terminal);
    if (args->command)
        describe_command(&out, args->command);
    else
        list_commands(&out, commands, args->family);
    return fw_text_take(&out.text);
}
