/* executor_probe ADDRESS IMAGE TAR OUT SCRIPT [SECONDS]: runs a shell script through the executor's
 * seam, and prints what it reported as JSON. The script's arguments are the paths for work, cache
 * and results. After SECONDS the call is cancelled. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "fawheel/base/json.h"
#include "fawheel/executor/executor.h"

static void keep_line(void *lines, fw_stream stream, const char *line, size_t length)
{
    (void)stream;
    json_array_append_new(lines, json_stringn(line, length));
}

static void pass_over_stage(void *lines, const char *stage, const char *detail)
{
    (void)lines, (void)stage, (void)detail;
}

static json_t *run(const fw_executor *executor, const fw_image *image, char **argv, fw_error *err)
{
    static const char *const failures[] = {"own", "interrupted", "memory", "lost"};
    const fw_paths *paths = executor->paths;
    const char *words[] = {"sh", "-c", argv[5], "sh", paths->work, paths->cache, paths->out};
    const fw_cancel cancel = {.deadline = argv[6] ? fw_now() + strtod(argv[6], NULL) : 0};
    FW_AUTO(fw_close_fd) int tar = open(argv[3], O_RDONLY | O_CLOEXEC);
    FW_AUTO_JSON json_t *lines = json_array();
    const fw_execution execution = {
        .runtime = {.name = "contract test", .image = image->id, .offline = true},
        .tar_fd = tar,
        .command = {(char **)words, FW_COUNT(words)},
        .out = argv[4],
        .context = lines,
        .on_line = keep_line,
        .on_stage = pass_over_stage,
    };
    FW_AUTO(fw_execution_result_clear) fw_execution_result result = {0};
    bool ran = fw_executor_run(executor, &execution, &result, &cancel, err);
    return json_pack("{sb sb sO si ss sb}", "ran", ran, "cancelled",
                     err->kind == FW_ERROR_CANCELLED, "lines", lines, "code", result.exit.code,
                     "failure", failures[result.failure], "keeps_cache", executor->keeps_cache);
}

int main(int argc, char **argv)
{
    if (argc < 6)
        return 2;
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO(fw_progress_free)
    fw_progress *progress = fw_progress_new(STDERR_FILENO, FW_PROGRESS_PLAIN, FW_COLOR_NEVER);
    FW_AUTO(fw_executor_close)
    fw_executor *executor = fw_executor_new(argv[1], (fw_executor_defaults){0}, &err);
    FW_AUTO(fw_image_clear) fw_image image = {0};
    if (!executor || !fw_executor_open(executor, NULL, &err) ||
        !fw_executor_sweep(executor, progress, NULL, &err) ||
        !fw_executor_prepare(executor, (fw_image_request){.name = argv[2]}, &image, progress, NULL,
                             &err)) {
        fw_progress_error(progress, &err);
        return 1;
    }
    FW_AUTO_JSON json_t *result = run(executor, &image, argv, &err);
    return json_dumpf(result, stdout, 0);
}
