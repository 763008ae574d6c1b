/* Drives the source module, and prints the outcome as one line of JSON.
 *
 *   source_probe get LOCATION REF [version=V] [with=PATH] [without=PATH] [idle=SECONDS] [hold]
 *   source_probe size
 *   source_probe prune BYTES
 *
 * `hold` keeps the source until standard input ends. Steps go to standard error. SIGINT cancels. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/json.h"
#include "fawheel/source/maintenance.h"
#include "fawheel/source/source.h"

static fw_cancel cancel;

static void on_interrupt(int number)
{
    (void)number;
    fw_cancel_request(&cancel); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
}

static void print_new_step(void *context, const char *step, int64_t done, int64_t total)
{
    (void)done, (void)total;
    fw_strings *seen = context;
    if (fw_strings_contain(seen, step))
        return;
    fw_strings_add(seen, step);
    fprintf(stderr, "%s\n", step);
}

static void print(json_t *outcome)
{
    json_dumpf(outcome, stdout, 0);
    json_decref(outcome);
    puts("");
    fflush(stdout);
}

static bool get(char **arguments, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings steps = {0}, needed = {0}, unneeded = {0};
    fw_source_request request = {.project = "flash-attn",
                                 .version_file = "flash_attn/__init__.py",
                                 .location = arguments[0],
                                 .ref = arguments[1],
                                 .cancel = &cancel,
                                 .on_progress = print_new_step,
                                 .context = &steps};
    bool hold = false;
    for (char **option = arguments + 2; *option; option++) {
        const char *value = *option + strcspn(*option, "=") + 1;
        if (fw_starts_with(*option, "version="))
            request.version = value;
        else if (fw_starts_with(*option, "with="))
            fw_strings_add(&needed, value);
        else if (fw_starts_with(*option, "without="))
            fw_strings_add(&unneeded, value);
        else if (fw_starts_with(*option, "idle="))
            request.idle_seconds = (int)strtol(value, NULL, 10);
        else if (!(hold = fw_equal(*option, "hold")))
            return fw_fail(err, FW_ERROR_USAGE, "unknown option %s", *option);
    }
    request.needed = needed;
    request.unneeded = unneeded;
    FW_AUTO(fw_source_free) fw_source *source = fw_source_get(&request, err);
    if (!source)
        return false;
    print(json_pack("{ss ss ss}", "tar", source->tar_path, "identity", source->identity, "location",
                    source->location));
    while (hold && getchar() != EOF)
        continue;
    return true;
}

static bool run(int count, char **arguments, fw_error *err)
{
    if (count >= 3 && fw_equal(arguments[0], "get"))
        return get(arguments + 1, err);
    int64_t bytes = 0;
    bool done;
    if (count == 1 && fw_equal(arguments[0], "size"))
        done = fw_source_cache_size(&bytes, err);
    else if (count == 2 && fw_equal(arguments[0], "prune"))
        done = fw_source_cache_prune(strtoll(arguments[1], NULL, 10), &bytes, err);
    else
        done = fw_fail(err, FW_ERROR_USAGE, "unknown command");
    if (done)
        print(json_pack("{sI}", "bytes", (json_int_t)bytes));
    return done;
}

int main(int argc, char **argv)
{
    signal(SIGINT, on_interrupt);
    FW_AUTO_ERROR fw_error err = {0};
    if (run(argc - 1, argv + 1, &err))
        return 0;
    const char *kind = err.kind == FW_ERROR_FAILED      ? "failed"
                       : err.kind == FW_ERROR_CANCELLED ? "cancelled"
                                                        : "other";
    print(json_pack("{ss so so}", "kind", kind, "error", fw_json_text(err.message), "hint",
                    fw_json_text(err.hint)));
    return 0;
}
