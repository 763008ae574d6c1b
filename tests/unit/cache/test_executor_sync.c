#include "suite.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "fawheel/archive/tar.h"
#include "fawheel/base/files.h"
#include "fawheel/cache/executor_sync.h"
#include "fawheel/cache/pack_file.h"

static const char *const groups[] = {"a", "b", "c"};

/* An engine that is never called, and a pack folder with one pack for each group. */
typedef struct {
    char folder[64];
    fw_executor executor;
    fw_packs *packs;
    fw_executor_sync sync;
} bench;

static void add_pack(bench *b, const char *group)
{
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO_FREE char *path = fw_format("%s/new" FW_PACK_SUFFIX, b->folder);
    FW_AUTO_FREE char *header = fw_format("{\"group\": \"%s\", \"entries\": 1}", group);
    FW_AUTO(fw_close_fd) int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    FW_AUTO(fw_tar_writer_free) fw_tar_writer *tar = fw_tar_writer_new(fd, &err);
    assert_true(fw_tar_add_bytes(tar, "pack.json", 0644, header, strlen(header), &err) &&
                fw_tar_add_bytes(tar, "kernel.o", 0644, "code", 4, &err) &&
                fw_tar_finish(tar, &err));
    fw_packs_take(b->packs, group, b->folder, NULL);
}

static int set_up(void **state)
{
    bench *b = *state = fw_alloc(sizeof *b);
    FW_AUTO_ERROR fw_error err = {0};
    snprintf(b->folder, sizeof b->folder, "/tmp/fawheel-sync-XXXXXX");
    if (!mkdtemp(b->folder) || setenv("XDG_CACHE_HOME", b->folder, 1) != 0)
        return -1;
    b->packs = fw_packs_open(&(fw_packs_options){0}, &err);
    b->executor.keeps_cache = true;
    fw_executor_sync_open(&b->sync, &b->executor, b->packs);
    for (size_t i = 0; b->packs && i < FW_COUNT(groups); i++)
        add_pack(b, groups[i]);
    return b->packs ? 0 : -1;
}

static int tear_down(void **state)
{
    bench *b = *state;
    fw_executor_sync_close(&b->sync);
    fw_packs_close(&b->packs);
    fw_tree_remove(b->folder);
    free(b);
    return 0;
}

/* `group` is one of `groups`. */
static fw_transfer send_to(bench *b, const char *group)
{
    static char names[FW_COUNT(groups)][2];
    static fw_job jobs[FW_COUNT(groups)];
    int index = group[0] - 'a';
    names[index][0] = group[0];
    jobs[index].kernel_group = names[index];
    return fw_executor_sync_send(&b->sync, &jobs[index]);
}

/* Runs a job from start to end, and gives the number of packs that went with it. */
static size_t run_job(bench *b, const char *group, bool evicts)
{
    FW_AUTO(fw_transfer_clear) fw_transfer transfer = send_to(b, group);
    fw_executor_sync_receive(&b->sync, &transfer, b->folder, evicts);
    return transfer.packs.count;
}

static void a_pack_goes_to_an_engine_once_and_to_every_pod(void **state)
{
    bench *b = *state;
    assert_int_equal(run_job(b, "a", false), 1);
    assert_int_equal(run_job(b, "a", false), 0);
    b->executor.keeps_cache = false;
    assert_int_equal(run_job(b, "b", false), 1);
    assert_int_equal(run_job(b, "b", false), 1);
}

static void a_job_that_outlasts_an_eviction_does_not_hide_it(void **state)
{
    bench *b = *state;
    run_job(b, "a", false);
    FW_AUTO(fw_transfer_clear) fw_transfer slow = send_to(b, "b");
    run_job(b, "c", true);
    fw_executor_sync_receive(&b->sync, &slow, b->folder, false);
    assert_int_equal(run_job(b, "a", false), 1);
    assert_int_equal(run_job(b, "a", false), 0);
}

/* The model's eviction takes every group that no running job uses. */
static void overlapping_jobs_always_find_their_kernels(void **state)
{
    bench *b = *state;
    fw_transfer running[FW_COUNT(groups)] = {0};
    bool cached[FW_COUNT(groups)] = {0};
    uint64_t seed = 3;
    for (int step = 0; step < 2000; step++) {
        size_t group = random_below(&seed, FW_COUNT(groups));
        fw_transfer *job = &running[group];
        if (!job->job) {
            *job = send_to(b, groups[group]);
            assert_true(cached[group] || job->packs.count);
            cached[group] = true;
            continue;
        }
        bool evicts = random_below(&seed, 5) == 0;
        for (size_t i = 0; evicts && i < FW_COUNT(groups); i++)
            cached[i] = running[i].job != NULL;
        fw_executor_sync_receive(&b->sync, job, b->folder, evicts);
        fw_transfer_clear(job);
        *job = (fw_transfer){0};
    }
    for (size_t i = 0; i < FW_COUNT(groups); i++)
        fw_transfer_clear(&running[i]);
}

#define ON_BENCH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BENCH(a_pack_goes_to_an_engine_once_and_to_every_pod),
        ON_BENCH(a_job_that_outlasts_an_eviction_does_not_hide_it),
        ON_BENCH(overlapping_jobs_always_find_their_kernels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
