#include "cli.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "args.h"
#include "help.h"
#include "signals.h"

#define SCHEMA 1

static const struct {
    const char *name;
    int exit_code;
} error_kinds[] = {
    [FW_ERROR_NONE] = {"failed", 1},
    [FW_ERROR_FAILED] = {"failed", 1},
    [FW_ERROR_USAGE] = {"usage", 2},
    [FW_ERROR_NO_MATCH] = {"no_match", 3},
    [FW_ERROR_UNREACHABLE] = {"unreachable", 4},
    [FW_ERROR_CANCELLED] = {"interrupted", 1}, /* A signal brings its own code. */
};

static void print_labelled(const fw_call *call, fw_style style, const char *label, const char *text)
{
    fw_terminal terminal = fw_terminal_probe(STDERR_FILENO, call->color);
    FW_AUTO_TEXT fw_text line = {0};
    fw_text_add_styled(&line, &terminal, style, label);
    fw_text_add(&line, " ");
    fw_text_add_printable(&line, text, true); /* A path keeps its letters in any locale. */
    fw_text_fold(&line, &terminal);
    fprintf(stderr, "%s\n", line.data);
}

void fw_cli_note(const fw_call *call, const char *format, ...)
{
    FW_AUTO_FREE char *message = NULL;
    FW_FORMAT_ARGUMENTS(message, format);
    print_labelled(call, FW_STYLE_CYAN, "note:", message);
}

void fw_cli_warn(const fw_call *call, const char *format, ...)
{
    FW_AUTO_FREE char *message = NULL;
    FW_FORMAT_ARGUMENTS(message, format);
    print_labelled(call, FW_STYLE_YELLOW, "warning:", message);
}

void fw_cli_print(const fw_call *call, fw_text *text)
{
    fw_terminal terminal = fw_terminal_probe(STDOUT_FILENO, call->color);
    fw_text_fold(text, &terminal);
    fputs(fw_text_string(text), stdout);
}

static void print_error(const fw_call *call, const fw_error *err)
{
    print_labelled(call, FW_STYLE_RED, "error:", err->message ? err->message : "unknown cause");
    if (err->hint)
        print_labelled(call, FW_STYLE_CYAN, " hint:", err->hint);
}

/* Were a standard descriptor left closed, the next file opened would get our output. */
static void fill_closed_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
            return;
}

static fw_color_choice color_choice(const fw_args *args)
{
    const char *choice = fw_args_string(args, "color");
    if (fw_equal(choice, "always"))
        return FW_COLOR_ALWAYS;
    return fw_equal(choice, "never") ? FW_COLOR_NEVER : FW_COLOR_AUTO;
}

static fw_progress_mode progress_mode(const fw_args *args)
{
    const char *mode = fw_args_string(args, "progress");
    if (fw_equal(mode, "tty"))
        return FW_PROGRESS_TTY;
    if (fw_equal(mode, "plain"))
        return FW_PROGRESS_PLAIN;
    return fw_equal(mode, "none") ? FW_PROGRESS_NONE : FW_PROGRESS_AUTO;
}

static void show_help(const fw_command *const *commands, const fw_call *call, FILE *stream)
{
    fw_terminal terminal =
        fw_terminal_probe(fileno(stream), call->document ? FW_COLOR_NEVER : call->color);
    FW_AUTO_FREE char *help = fw_help_text(commands, call->args, &terminal);
    if (call->document)
        json_object_set_new(call->document, "help", fw_json_text(help));
    else
        fputs(help, stream);
}

static bool dispatch(const fw_command *const *commands, const fw_call *call, fw_error *err)
{
    if (fw_args_flag(call->args, "help"))
        show_help(commands, call, stdout);
    else if (!fw_args_flag(call->args, "version"))
        return call->args->command->run(call, err);
    else if (call->document)
        json_object_set_new(call->document, "version", json_string(FW_VERSION));
    else
        puts("fawheel " FW_VERSION);
    return true;
}

static int exit_code_of(const fw_error *err)
{
    return fw_signals_exit_code() ? fw_signals_exit_code() : error_kinds[err->kind].exit_code;
}

static void print_document(json_t *document, const fw_error *failure)
{
    if (failure)
        json_object_set_new(
            document, "error",
            json_pack("{s:s, s:o, s:o, s:i}", "kind", error_kinds[failure->kind].name, "message",
                      fw_json_text(failure->message), "hint", fw_json_text(failure->hint),
                      "exit_code", exit_code_of(failure)));
    fw_json_print(document, stdout);
}

/* False if any output was lost. That needs no message when a reader such as `head` has left. */
static bool flush_output(const fw_call *call)
{
    FW_AUTO_ERROR fw_error err = {0};
    if (fflush(stdout) != 0)
        fw_fail_errno(&err, "cannot write to standard output");
    else if (ferror(stdout))
        fw_fail(&err, FW_ERROR_FAILED, "cannot write to standard output");
    else
        return true;
    struct pollfd output = {.fd = STDOUT_FILENO};
    if (poll(&output, 1, 0) != 1 || !(output.revents & (POLLERR | POLLHUP)))
        print_error(call, &err);
    return false;
}

int fw_cli_main(const fw_command *const *commands, const char *const *words)
{
    fill_closed_descriptors();
    FW_AUTO(fw_args_clear) fw_args args = {0};
    FW_AUTO_ERROR fw_error err = {0};
    bool ok = fw_args_parse(&args, commands, words, &err);

    FW_AUTO_JSON json_t *document =
        fw_args_flag(&args, "json") ? json_pack("{s:i}", "schema", SCHEMA) : NULL;
    fw_call call = {&args, fw_signals_install(), color_choice(&args), progress_mode(&args),
                    document};
    if (!*words) {
        show_help(commands, &call, stderr);
        return exit_code_of(&err);
    }
    ok = ok && dispatch(commands, &call, &err);
    /* After a signal, any other error is likely its consequence. */
    if (err.kind != FW_ERROR_CANCELLED && !fw_cancel_check(call.cancel, &err))
        ok = false;

    if (document)
        print_document(document, ok ? NULL : &err);
    bool written = flush_output(&call);
    if (ok)
        return written ? 0 : error_kinds[FW_ERROR_FAILED].exit_code;
    print_error(&call, &err);
    return exit_code_of(&err);
}
