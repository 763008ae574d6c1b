#include "suite.h"

#include <pthread.h>
#include <stdio.h>

#include "fawheel/base/units.h"
#include "fawheel/term/progress.h"
#include "term/progress_view.h"

#define JOB "fa2.8.3-cp312-torch2.9.1-cu12.8-linux_x86_64"

static fw_row_view compiling(void)
{
    static char title[] = JOB, stage[] = "compile", detail[] = "";
    return (fw_row_view){title, stage, detail, .started = 1000,
                         .counts = {FW_COUNTING_KERNELS, 36, 72, 12, .ends = 2000}};
}

static void assert_live(fw_row_view row, fw_terminal terminal, double now, const char *expected)
{
    FW_AUTO_TEXT fw_text text = {0};
    terminal.rows = 24;
    fw_view_live(&(fw_progress_view){.rows = {(fw_row_view *[]){&row}, 1}}, &terminal, now, &text);
    assert_string_equal(text.data, expected);
}

TEST(a_row_keeps_its_numbers_as_the_terminal_narrows)
{
    assert_live(compiling(), (fw_terminal){.columns = 120}, 1185,
                JOB " compile  3m05s ##########---------- 36/72 13m35s left (12 cached)\n");
    assert_live(compiling(), (fw_terminal){.columns = 80, .unicode = true}, 1185,
                "fa2.8.3-cp312-torch2.9.1-cu12.8… compile  3m05s ━━━━━────── 36/72 13m35s left\n");
    assert_live(compiling(), (fw_terminal){.columns = 50}, 1185,
                "fa2.8.3-cp312~ compile  3m05s 36/72 13m35s left\n");
}

TEST(the_time_left_counts_down_and_then_disappears)
{
    assert_live(compiling(), (fw_terminal){.columns = 46}, 1990,
                "fa2.8.3-cp312~ compile 16m30s 36/72 10s left\n");
    assert_live(compiling(), (fw_terminal){.columns = 46}, 2010,
                "fa2.8.3-cp312~ compile 16m50s 36/72\n");
}

TEST(rows_that_do_not_fit_are_counted)
{
    fw_row_view row = compiling();
    fw_row_view *rows[] = {&row, &row, &row, &row, &row};
    FW_AUTO_TEXT fw_text text = {0};
    fw_view_live(&(fw_progress_view){{rows, FW_COUNT(rows)}, .queued = 7},
                 &(fw_terminal){.columns = 80, .rows = 4}, 1000, &text);
    assert_true(fw_ends_with(text.data, "\n3 more running, 7 queued\n"));
}

static char *random_words(uint64_t *seed)
{
    static const char *const pieces[] = {"a", "-", " ", "é", "日", "cp312-", "linux_x86_64"};
    fw_text text = {0};
    for (uint32_t count = random_below(seed, 20); count > 0; count--)
        fw_text_add(&text, pieces[random_below(seed, FW_COUNT(pieces))]);
    return fw_text_take(&text);
}

TEST(the_live_area_never_wraps_or_scrolls)
{
    uint64_t seed = 1;
    for (int round = 0; round < 1000; round++) {
        FW_AUTO_STRINGS fw_strings texts = {0};
        fw_row_view storage[6];
        fw_row_view *rows[FW_COUNT(storage)];
        for (size_t i = 0; i < FW_COUNT(storage); i++) {
            for (int field = 0; field < 3; field++)
                fw_strings_take(&texts, random_words(&seed));
            char **own = texts.items + 3 * i;
            storage[i] = (fw_row_view){own[0], own[1], own[2], .started = 0};
            storage[i].counts.unit = (fw_counting)random_below(&seed, 3);
            storage[i].counts.done = (int64_t)random_below(&seed, 3000) - 100;
            storage[i].counts.total = (int64_t)random_below(&seed, 2000) - 100;
            storage[i].counts.ends = random_below(&seed, 2000000);
            rows[i] = &storage[i];
        }
        fw_terminal terminal = {.color = round % 2, .unicode = true};
        terminal.columns = 1 + (int)random_below(&seed, 160);
        terminal.rows = 1 + (int)random_below(&seed, 9);
        fw_progress_view view = {{rows, random_below(&seed, FW_COUNT(rows) + 1)}, round % 3};
        FW_AUTO_TEXT fw_text frame = {0};
        FW_AUTO_TEXT fw_text seen = {0};
        fw_view_live(&view, &terminal, random_below(&seed, 1000000), &frame);
        fw_text_add_printable(&seen, fw_text_string(&frame), true);

        FW_AUTO_STRINGS fw_strings lines = {0};
        fw_strings_split(&lines, fw_text_string(&seen), "\n");
        assert_true(lines.count < (size_t)terminal.rows);
        FW_EACH (line, lines)
            assert_true(fw_display_width(*line) < (size_t)terminal.columns);
    }
}

TEST(plain_lines_spell_everything_out)
{
    fw_row_view row = compiling();
    FW_AUTO_TEXT fw_text text = {0};
    fw_view_plain(&row, 1185, &text);
    assert_string_equal(text.data, JOB ": compile, 36/72 kernels (12 cached), 13m35s left");

    fw_text_clear(&text);
    row.counts = (fw_row_counts){.unit = FW_COUNTING_BYTES, .done = FW_MIB, .total = FW_GIB};
    fw_view_plain(&row, 1185, &text);
    assert_string_equal(text.data, JOB ": compile, 1.0 MiB/1.0 GiB");

    fw_text_clear(&text);
    fw_view_outcome(&row, FW_ROW_FAILED, "out of memory", &(fw_terminal){0}, 1185, &text);
    assert_string_equal(text.data, JOB ": failed after 3m05s, out of memory");
}

TEST(a_log_hears_of_changes_twice_a_minute_and_is_never_silent_for_long)
{
    fw_row_view row = {.logged = 100, .changed = true};
    assert_false(fw_view_is_due(&row, 129));
    assert_true(fw_view_is_due(&row, 130));
    row.changed = false;
    assert_false(fw_view_is_due(&row, 399));
    assert_true(fw_view_is_due(&row, 400));
}

enum {
    THREADS = 4,
    ROWS_EACH = 50
};

static void *run_rows(void *progress)
{
    for (int i = 0; i < ROWS_EACH; i++) {
        fw_progress_row *row = fw_progress_add(progress, "job");
        fw_progress_stage(row, "compile", NULL);
        fw_progress_kernels(row, (fw_kernel_counts){.done = i, .total = ROWS_EACH});
        fw_progress_queued(progress, (size_t)i);
        fw_progress_finish(row, FW_ROW_SKIPPED, "exists");
    }
    return NULL;
}

TEST(threads_lose_and_tear_no_line)
{
    FILE *output = tmpfile();
    fw_progress *progress = fw_progress_new(fileno(output), FW_PROGRESS_TTY, FW_COLOR_NEVER);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_rows, progress), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    fw_progress_free(&progress);

    int finished = 0;
    rewind(output);
    for (char line[256]; fgets(line, sizeof line, output);)
        finished += fw_ends_with(line, "job: skipped, exists\n");
    fclose(output);
    assert_int_equal(finished, THREADS * ROWS_EACH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_keeps_its_numbers_as_the_terminal_narrows),
        cmocka_unit_test(the_time_left_counts_down_and_then_disappears),
        cmocka_unit_test(rows_that_do_not_fit_are_counted),
        cmocka_unit_test(the_live_area_never_wraps_or_scrolls),
        cmocka_unit_test(plain_lines_spell_everything_out),
        cmocka_unit_test(a_log_hears_of_changes_twice_a_minute_and_is_never_silent_for_long),
        cmocka_unit_test(threads_lose_and_tear_no_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
