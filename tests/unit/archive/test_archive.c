#include "suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fawheel/archive/tar.h"
#include "fawheel/base/files.h"

/* A tar being written to memory, and a folder to unpack it into. */
typedef struct {
    int fd;
    fw_tar_writer *tar;
    char folder[64];
    fw_error err;
    off_t position, end;
    uint64_t seed;
    bool fail_at_end;
} bench;

static int set_up(void **state)
{
    bench *b = *state = fw_alloc(sizeof *b);
    b->fd = memfd_create("tar", 0);
    b->tar = fw_tar_writer_new(b->fd, &b->err);
    snprintf(b->folder, sizeof b->folder, "/tmp/fawheel-archive-XXXXXX");
    return b->tar && mkdtemp(b->folder) ? 0 : -1;
}

static int tear_down(void **state)
{
    bench *b = *state;
    fw_tar_writer_free(&b->tar);
    close(b->fd);
    fw_tree_remove(b->folder);
    fw_error_clear(&b->err);
    free(b);
    return 0;
}

/* Hands out the tar in pieces of random size. */
static ssize_t read_piece(void *context, void *buffer, size_t size, fw_error *err)
{
    bench *b = context;
    size_t piece = 1 + random_below(&b->seed, size < 3000 ? (uint32_t)size : 3000);
    if (b->position == b->end && b->fail_at_end) {
        fw_fail(err, FW_ERROR_CANCELLED, "interrupted");
        return -1;
    }
    if ((off_t)piece > b->end - b->position)
        piece = (size_t)(b->end - b->position);
    ssize_t length = pread(b->fd, buffer, piece, b->position);
    b->position += length;
    return length;
}

static void add(bench *b, const char *name, mode_t mode, const char *content)
{
    assert_true(fw_tar_add_bytes(b->tar, name, mode, content, strlen(content), &b->err));
}

static void finish(bench *b)
{
    assert_true(fw_tar_finish(b->tar, &b->err));
    b->end = lseek(b->fd, 0, SEEK_CUR);
}

static bool unpack(bench *b, int strip)
{
    b->position = 0;
    return fw_tar_unpack(read_piece, b, strip, b->folder, &b->err);
}

static void assert_file(bench *b, const char *name, mode_t mode, const char *expected)
{
    FW_AUTO_FREE char *path = fw_format("%s/%s", b->folder, name);
    FW_AUTO_TEXT fw_text content = {0};
    struct stat status;
    assert_true(fw_file_read(path, SIZE_MAX - 1, &content, &b->err));
    assert_string_equal(fw_text_string(&content), expected);
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 07777, mode);
}

TEST(names_modes_and_content_survive)
{
    bench *b = *state;
    FW_AUTO_FREE char *long_name = fw_format("top/%0200d/%0200d", 1, 2);
    FW_AUTO_FREE char *large = fw_format("%0700000d", 3);
    FW_AUTO_FREE char *path = fw_format("%s/input", b->folder);
    assert_true(fw_file_write(path, large, strlen(large), &b->err));
    add(b, "top/größe/核.cu", 0666, "kernel");
    add(b, "top/run", 04777, "");
    assert_true(fw_tar_add_file(b->tar, long_name, 0644, path, &b->err));
    finish(b);
    assert_true(unpack(b, 1));
    assert_file(b, "größe/核.cu", 0644, "kernel");
    assert_file(b, "run", 0755, "");
    assert_file(b, long_name + strlen("top/"), 0644, large);
}

TEST(every_cut_before_the_end_mark_is_noticed)
{
    bench *b = *state;
    add(b, "a", 0644, "first");
    add(b, "b", 0644, "second");
    finish(b);
    for (b->end = 0; b->end < 5 * 512; b->end += 64)
        assert_false(unpack(b, 0));
    assert_true(unpack(b, 0));
}

TEST(an_unfinished_tar_does_not_look_whole)
{
    bench *b = *state;
    add(b, "a", 0644, "first");
    fw_tar_writer_free(&b->tar);
    b->end = lseek(b->fd, 0, SEEK_CUR);
    assert_false(unpack(b, 0));
}

TEST(the_streams_own_error_is_passed_on_and_no_half_file_stays)
{
    bench *b = *state;
    add(b, "a", 0644, "first");
    b->end = 514;
    b->fail_at_end = true;
    assert_false(unpack(b, 0));
    assert_int_equal(b->err.kind, FW_ERROR_CANCELLED);
    assert_int_equal(rmdir(b->folder), 0);
}

TEST(a_link_is_not_unpacked)
{
    bench *b = *state;
    assert_true(fw_tar_add_symlink(b->tar, "link", "target", &b->err));
    finish(b);
    assert_false(unpack(b, 0));
    assert_contains(b->err.message, "'link' is neither");
}

TEST(a_name_that_climbs_is_not_unpacked)
{
    bench *b = *state;
    add(b, "a/../b", 0644, "");
    finish(b);
    assert_false(unpack(b, 0));
    assert_contains(b->err.message, "leads out");
}

TEST(only_regular_files_are_added)
{
    bench *b = *state;
    assert_false(fw_tar_add_file(b->tar, "a", 0644, b->folder, &b->err));
    assert_contains(b->err.message, "not a regular file");
}

TEST(a_failed_write_gives_its_cause)
{
    bench *b = *state;
    FW_AUTO(fw_tar_writer_free) fw_tar_writer *tar = fw_tar_writer_new(b->fd, &b->err);
    close(b->fd);
    b->fd = -1;
    assert_false(fw_tar_add_bytes(tar, "a", 0644, "x", 1, &b->err));
    assert_contains(b->err.message, "Bad file descriptor");
}

TEST(safe_names_are_tidied)
{
    bench *b = *state;
    FW_AUTO_FREE char *name = fw_archive_safe_name("./a//..b/./c/", &b->err);
    assert_string_equal(name, "a/..b/c");
    assert_null(fw_archive_safe_name("/a", &b->err));
}

#define BENCH_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    umask(0);
    const struct CMUnitTest tests[] = {
        BENCH_TEST(names_modes_and_content_survive),
        BENCH_TEST(every_cut_before_the_end_mark_is_noticed),
        BENCH_TEST(an_unfinished_tar_does_not_look_whole),
        BENCH_TEST(the_streams_own_error_is_passed_on_and_no_half_file_stays),
        BENCH_TEST(a_link_is_not_unpacked),
        BENCH_TEST(a_name_that_climbs_is_not_unpacked),
        BENCH_TEST(only_regular_files_are_added),
        BENCH_TEST(a_failed_write_gives_its_cause),
        BENCH_TEST(safe_names_are_tidied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
