#include "suite.h"

#include "executor/docker/frames.h"

/* Appends each line to the text for its stream, ending it with a newline again. */
static void record(void *texts, fw_stream stream, const char *line, size_t length)
{
    fw_text *text = (fw_text *)texts + (stream == FW_STREAM_ERR);
    assert_int_equal(line[length], '\0');
    assert_null(memchr(line, '\n', length));
    fw_text_add_n(text, line, length);
    fw_text_add(text, "\n");
}

/* Makes a log, and in `written` what each stream holds. Payloads may look like headers. */
static fw_text random_log(uint64_t *seed, fw_text *written)
{
    fw_text log = {0};
    for (uint32_t count = random_below(seed, 30); count > 0; count--) {
        uint32_t stream = random_below(seed, 2);
        uint32_t length = random_below(seed, random_below(seed, 5) ? 12 : 700);
        fw_text_add_n(&log, (uint8_t[]){stream + 1, 0, 0, 0, 0, 0, length >> 8, length & 255}, 8);
        while (length-- > 0) {
            const char *byte = &"\0\1\2\nab\xff"[random_below(seed, 7)];
            fw_text_add_n(&log, byte, 1);
            fw_text_add_n(&written[stream], byte, 1);
        }
    }
    return log;
}

static void feed_in_pieces(fw_frames *frames, const char *bytes, size_t length, uint64_t *seed)
{
    fw_error err = {0};
    for (size_t done = 0, piece; done < length; done += piece) {
        piece = random_below(seed, random_below(seed, 2) ? 9 : 900);
        if (piece > length - done)
            piece = length - done;
        assert_true(fw_frames_feed(frames, bytes + done, piece, &err));
    }
}

TEST(any_chunks_and_any_cuts_give_the_same_lines)
{
    for (uint64_t round = 0; round < 2000; round++) {
        uint64_t seed = round;
        fw_text written[2] = {0};
        fw_text seen[2] = {0};
        FW_AUTO_TEXT fw_text log = random_log(&seed, written);
        FW_AUTO(fw_frames_clear) fw_frames frames = fw_frames_make(record, seen);
        for (uint32_t cuts = random_below(&seed, 4); cuts > 0; cuts--) {
            feed_in_pieces(&frames, log.data, random_below(&seed, log.length + 1), &seed);
            fw_frames_rewind(&frames);
        }
        feed_in_pieces(&frames, log.data, log.length, &seed);
        assert_true(fw_frames_complete(&frames));
        fw_frames_finish(&frames);

        for (int i = 0; i < 2; i++) {
            if (written[i].length > 0 && written[i].data[written[i].length - 1] != '\n')
                fw_text_add(&written[i], "\n");
            assert_int_equal(seen[i].length, written[i].length);
            assert_memory_equal(seen[i].data, written[i].data, written[i].length);
            fw_text_clear(&seen[i]);
            fw_text_clear(&written[i]);
        }
    }
}

TEST(a_frame_is_not_complete_before_its_last_byte)
{
    static const char frame[] = "\1\0\0\0\0\0\0\2ab";
    fw_error err = {0};
    FW_AUTO(fw_frames_clear) fw_frames frames = fw_frames_make(NULL, NULL);
    for (size_t i = 0; i < 10; i++) {
        assert_true(fw_frames_feed(&frames, frame + i, 1, &err));
        assert_int_equal(fw_frames_complete(&frames), i == 9);
    }
}

TEST(lines_lose_their_endings_and_have_a_limit)
{
    FW_AUTO_TEXT fw_text seen = {0};
    FW_AUTO(fw_lines_clear) fw_lines lines = {.on_line = record, .context = &seen};
    fw_lines_feed(&lines, "a\rb\r", 4);
    fw_lines_feed(&lines, "\n\n", 2);
    assert_string_equal(seen.data, "a\rb\n\n");

    FW_AUTO_FREE char *endless = fw_alloc(2 * FW_LINE_LIMIT + 1);
    endless[2 * FW_LINE_LIMIT] = '\n';
    fw_text_clear(&seen);
    fw_lines_feed(&lines, endless, 2 * FW_LINE_LIMIT + 1);
    assert_int_equal(seen.length, 2 * FW_LINE_LIMIT + 2);
    assert_int_equal(seen.data[FW_LINE_LIMIT], '\n');
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_chunks_and_any_cuts_give_the_same_lines),
        cmocka_unit_test(a_frame_is_not_complete_before_its_last_byte),
        cmocka_unit_test(lines_lose_their_endings_and_have_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
