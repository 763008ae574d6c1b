/* This side's reading of the examples in tests/contract/protocol, which the driver must write. */
#include "suite.h"

#include "fawheel/base/files.h"
#include "fawheel/protocol/record.h"
#include "protocol/events.h"
#include "protocol/output.h"

#define EXAMPLES "tests/contract/protocol/"

static fw_strings example_events(void)
{
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO_TEXT fw_text text = {0};
    assert_true(fw_file_read(EXAMPLES "events.jsonl", SIZE_MAX, &text, &err));
    fw_strings lines = {0};
    fw_strings_split(&lines, text.data, "\n");
    return lines;
}

TEST(each_event_is_understood)
{
    FW_AUTO_STRINGS fw_strings lines = example_events();
    FW_AUTO_TEXT fw_text seen = {0};
    FW_EACH (line, lines) {
        FW_AUTO(fw_event_clear) fw_event event = {0};
        assert_true(fw_event_read(*line, strlen(*line), &event));
        const fw_kernel_counts *counts = &event.kernels;
        fw_text_printf(&seen, "%c%s%s", "?SDKWE"[event.kind], event.out_of_memory ? " memory" : "",
                       event.hint ? " hint" : "");
        if (event.kind == FW_EVENT_KERNELS)
            fw_text_printf(&seen, " %d/%d %d %d %.0f;", counts->done, counts->total, counts->cached,
                           counts->uncached, counts->seconds_left);
        else
            fw_text_printf(&seen, " %.7s %zu;", event.text, event.excerpt.count);
    }
    assert_string_equal(seen.data,
                        "S prepare 0;D install 0;S compile 0;D  0;K 0/12 0 0 840;K 9/12 8 1 95;W "
                        "cannot  0;W memory out of  0;E memory hint linking 1;E setup.p 1;");
}

TEST(other_lines_are_log_and_later_events_are_passed_over)
{
    static const struct {
        const char *line;
        bool is_event;
    } cases[] = {{"make: done", false},
                 {"[1]", false},
                 {"{\"text\": \"a\"}", false},
                 {"{\"event\": \"later\"}", true},
                 {"{\"event\": \"stage\"}", true}};
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        FW_AUTO(fw_event_clear) fw_event event = {0};
        assert_int_equal(fw_event_read(cases[i].line, strlen(cases[i].line), &event),
                         cases[i].is_event);
        assert_int_equal(event.kind, FW_EVENT_UNKNOWN);
    }
}

static char *explain(const char *error_event, bool oom_killed)
{
    FW_AUTO(fw_driver_output_clear) fw_driver_output output = {0};
    FW_AUTO_ERROR fw_error err = {0};
    fw_driver_output_add(&output, FW_STREAM_OUT, error_event, strlen(error_event));
    fw_driver_output_explain(&output, &(fw_executor){.sized_by_address = true},
                             (fw_exit){1, oom_killed}, &err);
    return fw_format("%s%s", err.message, err.hint && strstr(err.hint, "memory=") ? " +" : "");
}

TEST(the_cause_tells_of_memory_and_the_words_do_not)
{
    FW_AUTO_FREE char *coded =
        explain("{\"event\": \"error\", \"message\": \"a\", \"cause\": \"out-of-memory\"}", true);
    FW_AUTO_FREE char *worded =
        explain("{\"event\": \"error\", \"message\": \"out of memory\"}", false);
    FW_AUTO_FREE char *killed = explain("{\"event\": \"error\", \"message\": \"a\"}", true);
    assert_string_equal(coded, "a +");
    assert_string_equal(worded, "out of memory");
    assert_string_equal(killed, "out of memory: a +");
}

TEST(a_result_gives_its_wheels_and_kernels)
{
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO_JSON json_t *record = fw_json_read_file(EXAMPLES "result-wheel.json", &err);
    fw_recorded_wheel twin;
    assert_true(fw_record_wheel(record, 1, &twin));
    assert_contains(twin.name, "-manylinux_2_34_x86_64.whl");
    assert_int_equal(twin.size, 107);
    assert_contains(fw_record_digest(record, twin.name), "7fbb09f2");
    assert_false(fw_record_wheel(record, 2, &twin));
    fw_record_report report = fw_record_read_report(record);
    assert_true(report.kernels == 12 && report.hits == 11 && !report.audited);
    assert_int_equal(json_object_size(report.misses), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_event_is_understood),
        cmocka_unit_test(other_lines_are_log_and_later_events_are_passed_over),
        cmocka_unit_test(the_cause_tells_of_memory_and_the_words_do_not),
        cmocka_unit_test(a_result_gives_its_wheels_and_kernels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
