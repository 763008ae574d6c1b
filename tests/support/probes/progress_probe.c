/* Drives a progress display (a silent one, given any argument) from lines on standard input:
 * "add|TITLE", "stage|ROW|STAGE|DETAIL", "kernels|ROW|DONE|TOTAL|CACHED|SECONDS",
 * "bytes|ROW|DONE|TOTAL", "finish|ROW|OUTCOME|TEXT", "queued|N", "note|TEXT" and "warn|TEXT". */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "fawheel/term/progress.h"

typedef FW_ARRAY(fw_progress_row *) row_list;

static int number(const fw_strings *words, size_t index)
{
    return (int)strtol(words->items[index], NULL, 10);
}

static void update(fw_progress_row *row, const fw_strings *words)
{
    const char *verb = words->items[0];
    const char *text = words->count > 3 ? words->items[3] : NULL;
    if (fw_equal(verb, "stage"))
        fw_progress_stage(row, words->items[2], text);
    else if (fw_equal(verb, "kernels"))
        fw_progress_kernels(row, (fw_kernel_counts){number(words, 2), number(words, 3),
                                                    number(words, 4), number(words, 5), 0});
    else if (fw_equal(verb, "bytes"))
        fw_progress_bytes(row, number(words, 2), number(words, 3));
    else
        fw_progress_finish(row, (fw_row_outcome)number(words, 2), text);
}

static void obey(fw_progress *progress, row_list *rows, const fw_strings *words)
{
    const char *verb = words->items[0];
    if (fw_equal(verb, "add"))
        *FW_APPEND(*rows) = fw_progress_add(progress, words->items[1]);
    else if (fw_equal(verb, "queued"))
        fw_progress_queued(progress, (size_t)number(words, 1));
    else if (fw_equal(verb, "note"))
        fw_progress_note(progress, "%s", words->items[1]);
    else if (fw_equal(verb, "warn"))
        fw_progress_warn(progress, "%s", words->items[1]);
    else if ((size_t)number(words, 1) < rows->count)
        update(rows->items[number(words, 1)], words);
}

int main(int argc, char **argv)
{
    (void)argv;
    fw_progress_mode mode = argc > 1 ? FW_PROGRESS_NONE : FW_PROGRESS_AUTO;
    FW_AUTO(fw_progress_free)
    fw_progress *progress = fw_progress_new(STDERR_FILENO, mode, FW_COLOR_AUTO);
    row_list rows = {0};
    for (char line[4096]; fgets(line, sizeof line, stdin);) {
        FW_AUTO_STRINGS fw_strings words = {0};
        fw_strings_split(&words, line, "|\n");
        obey(progress, &rows, &words);
    }
    free(rows.items);
    return 0;
}
