#include "suite.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "fawheel/base/files.h"
#include "fawheel/base/json.h"
#include "fawheel/term/table.h"

TEST(escapes_and_controls_are_removed)
{
    static const char *const cases[][2] = {
        {"\033[01;31merror:\033[m\033[K x", "error: x"},
        {"a\033]0;title\ab\033]8;;url\033\\c", "abc"},
        {"a\tb\r\nc\rd\b\x7F", "a b\nc d??"},
        {"\xC2\x9B"
         "2J \x9B",
         "?2J ?"},
        {"\xC0\x9B \xED\xA0\x80 \xE2\x82", "?? ??? ??"},
        {"cut \033[3", "cut "},
        {"‘é’ 日本", "‘é’ 日本"},
    };
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        FW_AUTO_TEXT fw_text text = {0};
        fw_text_add_printable(&text, cases[i][0], true);
        assert_string_equal(text.data, cases[i][1]);
    }
    FW_AUTO_TEXT fw_text ascii = {0};
    fw_text_add_printable(&ascii, "‘é’", false);
    assert_string_equal(ascii.data, "???");
}

TEST(any_bytes_become_valid_text_without_controls)
{
    static const char alphabet[] = "\033\033[];1ma\a\r\t\x7F\xC2\x9B\xE2\x82\xAC\xF0\x9F\xED\xFF";
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        char bytes[12] = "";
        for (size_t i = 0; i < sizeof bytes - 1; i++)
            bytes[i] = alphabet[random_below(&seed, sizeof alphabet - 1)];
        FW_AUTO_TEXT fw_text once = {0};
        fw_text_add_printable(&once, bytes, true);
        const char *text = fw_text_string(&once);
        assert_null(strpbrk(text, "\033\a\r\t\x7F"));
        assert_null(strstr(text, "\xC2\x9B"));

        size_t columns = random_below(&seed, 12);
        FW_AUTO_FREE char *start = fw_copy_n(text, fw_display_fit(text, columns));
        FW_AUTO_JSON json_t *valid_utf8 = json_string(start);
        assert_non_null(valid_utf8);
        assert_true(fw_display_width(start) <= columns);
        assert_true(fw_equal(start, text) || fw_display_width(start) + 2 > columns);
    }
}

TEST(a_terminal_is_known_by_its_descriptor_and_the_environment)
{
    FW_AUTO(fw_close_fd) int pty = posix_openpt(O_RDWR | O_NOCTTY);
    assert_int_equal(ioctl(pty, TIOCSWINSZ, &(struct winsize){.ws_row = 9, .ws_col = 133}), 0);
    setenv("TERM", "xterm", 1);
    setenv("NO_COLOR", "", 1);
    setenv("LANG", "de_DE.utf8", 1);
    unsetenv("LC_ALL");
    unsetenv("LC_CTYPE");
    fw_terminal terminal = fw_terminal_probe(pty, FW_COLOR_AUTO);
    assert_true(terminal.interactive && terminal.color && terminal.unicode);
    assert_true(terminal.columns == 133 && terminal.rows == 9);
    assert_false(fw_terminal_probe(pty, FW_COLOR_NEVER).color);
    assert_false(fw_terminal_probe(-1, FW_COLOR_AUTO).color);

    setenv("NO_COLOR", "1", 1);
    setenv("LC_ALL", "C", 1);
    terminal = fw_terminal_probe(pty, FW_COLOR_AUTO);
    assert_true(terminal.interactive && !terminal.color && !terminal.unicode);
    assert_true(fw_terminal_probe(pty, FW_COLOR_ALWAYS).color);
    setenv("TERM", "dumb", 1);
    assert_false(fw_terminal_probe(pty, FW_COLOR_AUTO).interactive);
}

TEST(a_table_aligns_what_is_seen)
{
    static const char *const cells[] = {"JOB", "TIME", "NOTE",  "日本語",   "5s",
                                        "",    "a\nb", "1m05s", "\033[2Jok"};
    FW_AUTO_TABLE fw_table table = {.alignment = "lrl"};
    for (size_t i = 0; i < FW_COUNT(cells); i++)
        fw_table_add(&table, i == 0 ? FW_STYLE_BOLD : FW_STYLE_PLAIN, "%s", cells[i]);
    FW_AUTO_TEXT fw_text text = {0};
    fw_table_render(&table, &(fw_terminal){.color = true, .unicode = true}, &text);
    assert_string_equal(text.data, "\033[1mJOB\033[0m      TIME  NOTE\n"
                                   "日本語     5s\n"
                                   "a b     1m05s  ok\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escapes_and_controls_are_removed),
        cmocka_unit_test(any_bytes_become_valid_text_without_controls),
        cmocka_unit_test(a_terminal_is_known_by_its_descriptor_and_the_environment),
        cmocka_unit_test(a_table_aligns_what_is_seen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
