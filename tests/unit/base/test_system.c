#include "suite.h"

#include <stdlib.h>
#include <unistd.h>

#include "fawheel/base/cancel.h"
#include "fawheel/base/embedded.h"
#include "fawheel/base/files.h"
#include "fawheel/base/sha256.h"

static char source_root[4096];
static char scratch[] = "/tmp/fawheel-base-XXXXXX";

static int enter_scratch(void **state)
{
    (void)state;
    return getcwd(source_root, sizeof source_root) && mkdtemp(scratch) ? chdir(scratch) : -1;
}

static int remove_scratch(void **state)
{
    (void)state;
    fw_tree_remove(scratch);
    return fw_is_folder(scratch);
}

TEST(a_file_reads_back_up_to_the_limit)
{
    static char bytes[200000] = "first\0second";
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO_TEXT fw_text content = {0};
    fw_digest digest;
    assert_true(fw_file_write("data", bytes, sizeof bytes, &err));
    assert_true(fw_file_read("data", sizeof bytes, &content, &err));
    assert_int_equal(content.length, sizeof bytes);
    assert_memory_equal(content.data, bytes, sizeof bytes);
    assert_true(fw_sha256_file("data", &digest, &err));
    assert_string_equal(digest.hex, fw_sha256(bytes, sizeof bytes).hex);

    assert_false(fw_file_read("data", sizeof bytes - 1, &content, &err));
    assert_contains(err.message, "data is larger than the limit");
    assert_false(fw_file_read("/dev/zero", 1000, &content, &err));
}

TEST(errors_name_the_path_and_the_cause)
{
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO_TEXT fw_text content = {0};
    fw_digest digest;
    assert_false(fw_file_read("absent", 1, &content, &err));
    assert_string_equal(err.message, "cannot read absent: No such file or directory");
    assert_false(fw_sha256_file(".", &digest, &err));
    assert_contains(err.message, "Is a directory");
    assert_true(fw_file_write("file", "", 0, &err));
    assert_false(fw_folder_make("file", &err));
    assert_false(fw_folder_make("file/below", &err));
    assert_contains(err.message, "file/below");
}

TEST(a_failed_write_leaves_nothing_behind)
{
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO_STRINGS fw_strings names = {0};
    assert_true(fw_folder_make("out//taken/", &err));
    assert_false(fw_file_write("out/taken", "x", 1, &err));
    assert_true(fw_folder_list("out", &names, &err));
    assert_int_equal(names.count, 1);
}

TEST(removing_a_tree_follows_no_link)
{
    FW_AUTO_ERROR fw_error err = {0};
    assert_true(fw_folder_make("kept/inside", &err) && fw_folder_make("tree/deep", &err));
    assert_int_equal(symlink("../../kept", "tree/deep/link"), 0);
    fw_tree_remove("tree");
    assert_false(fw_is_folder("tree"));
    assert_true(fw_is_folder("kept/inside"));
}

TEST(the_cache_follows_the_xdg_rules)
{
    FW_AUTO_ERROR fw_error err = {0};
    setenv("HOME", scratch, 1);
    setenv("XDG_CACHE_HOME", "relative", 1);
    FW_AUTO_FREE char *at_home = fw_cache_folder("logs", &err);
    assert_true(fw_ends_with(at_home, "/.cache/fawheel/logs") &&
                fw_is_folder(".cache/fawheel/logs"));
    setenv("XDG_CACHE_HOME", scratch, 1);
    FW_AUTO_FREE char *chosen = fw_cache_folder("logs", &err);
    assert_true(chosen && fw_is_folder("fawheel/logs"));
    unsetenv("HOME");
    unsetenv("XDG_CACHE_HOME");
    assert_null(fw_cache_folder("logs", &err));
    assert_contains(err.hint, "XDG_CACHE_HOME");
}

TEST(cancelling_reaches_children_but_not_parents)
{
    FW_AUTO_ERROR fw_error err = {0};
    fw_cancel parent = {0};
    fw_cancel child = {.parent = &parent};
    fw_cancel overdue = {.parent = &parent, .deadline = fw_now()};
    assert_true(fw_cancelled(&overdue));
    assert_false(fw_cancelled(&parent) || fw_cancelled(&child) || fw_cancelled(NULL));
    assert_true(fw_sleep(0.001, &child, &err));
    fw_cancel_request(&parent);
    assert_false(fw_sleep(1e6, &child, &err));
    assert_int_equal(err.kind, FW_ERROR_CANCELLED);
}

TEST(embedded_files_equal_their_sources)
{
    assert_null(fw_embedded_find("absent"));
    assert_non_null(fw_embedded_find("docker/cuda.Dockerfile"));
    for (const fw_embedded_file *file = fw_embedded_files; file->path; file++) {
        FW_AUTO_ERROR fw_error err = {0};
        FW_AUTO_TEXT fw_text source = {0};
        FW_AUTO_FREE char *path = fw_format("%s/%s", source_root, file->path);
        assert_true(fw_file_read(path, file->size, &source, &err));
        assert_string_equal(file->data, source.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_reads_back_up_to_the_limit),
        cmocka_unit_test(errors_name_the_path_and_the_cause),
        cmocka_unit_test(a_failed_write_leaves_nothing_behind),
        cmocka_unit_test(removing_a_tree_follows_no_link),
        cmocka_unit_test(the_cache_follows_the_xdg_rules),
        cmocka_unit_test(cancelling_reaches_children_but_not_parents),
        cmocka_unit_test(embedded_files_equal_their_sources),
    };
    return cmocka_run_group_tests(tests, enter_scratch, remove_scratch);
}
