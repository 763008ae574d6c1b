#include "suite.h"

#include <stdlib.h>

#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "host/sysfs.h"

#define PEAK INT64_C(6300000000)

static const fw_resources no_cap = {0};
static const fw_parallelism unforced = {0};

static int jobs_for(fw_resources engine, fw_resources cap, fw_parallelism forced)
{
    return fw_budget_parallelism(fw_budget(engine, cap), PEAK, forced).max_jobs;
}

TEST(the_scarcer_of_cpus_and_memory_decides)
{
    assert_int_equal(jobs_for((fw_resources){2, 23 * FW_GIB}, no_cap, unforced), 2);
    assert_int_equal(jobs_for((fw_resources){96, 850 * FW_GIB}, no_cap, unforced), 96);
    assert_int_equal(jobs_for((fw_resources){64, 16 * FW_GIB}, no_cap, unforced), 2);
    assert_int_equal(jobs_for((fw_resources){4, 2 * FW_GIB}, no_cap, unforced), 1);
}

TEST(a_cap_only_lowers)
{
    fw_resources engine = {64, 512 * FW_GIB};
    assert_int_equal(jobs_for(engine, (fw_resources){0, 16 * FW_GIB}, unforced), 2);
    assert_int_equal(jobs_for(engine, (fw_resources){8, 0}, unforced), 8);
    assert_int_equal(jobs_for(engine, (fw_resources){128, 1024 * FW_GIB}, unforced), 64);
}

TEST(a_forced_value_stays_and_the_other_fits_around_it)
{
    fw_resources engine = {16, 512 * FW_GIB};
    assert_int_equal(jobs_for(engine, no_cap, (fw_parallelism){.nvcc_threads = 4}), 4);
    assert_int_equal(jobs_for(engine, no_cap, (fw_parallelism){.max_jobs = 99}), 99);
}

TEST(all_threads_fit_with_a_reserve_and_no_more_would)
{
    uint64_t seed = 1;
    for (int round = 0; round < 10000; round++) {
        fw_resources engine = {1 + (int)random_below(&seed, 256),
                               (7 * 1024 + random_below(&seed, 1 << 20)) * FW_MIB};
        fw_resources budget = fw_budget(engine, no_cap);
        fw_parallelism chosen = fw_budget_parallelism(budget, PEAK, unforced);
        int threads = chosen.max_jobs * chosen.nvcc_threads;
        assert_in_range(threads, 1, engine.cpus);
        assert_true(threads * PEAK + FW_GIB <= engine.memory);
        assert_true(threads == engine.cpus || (threads + 1) * PEAK > budget.memory);
    }
}

static int make_root(void **state)
{
    *state = fw_copy("/tmp/fawheel-sysfs-XXXXXX");
    return mkdtemp(*state) ? 0 : -1;
}

static int remove_root(void **state)
{
    fw_tree_remove(*state);
    free(*state);
    return 0;
}

static void put(const char *root, const char *folder, const char *name, const char *text)
{
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO_FREE char *parent = fw_format("%s/%s", root, folder);
    FW_AUTO_FREE char *path = fw_format("%s/%s", parent, name);
    assert_true(fw_folder_make(parent, &err) && fw_file_write(path, text, strlen(text), &err));
}

static void assert_limited(const char *root, int cpus, int64_t memory)
{
    fw_resources limited = fw_sysfs_limit(root, (fw_resources){64, 512 * FW_GIB});
    assert_int_equal(limited.cpus, cpus);
    assert_int_equal(limited.memory, memory);
}

static void a_parent_cgroups_limit_counts(void **state)
{
    assert_limited(*state, 64, 512 * FW_GIB);
    put(*state, "proc/self", "cgroup", "0::/ci/job\n");
    put(*state, "sys/fs/cgroup/ci/job", "memory.max", "max\n");
    put(*state, "sys/fs/cgroup/ci/job", "cpu.max", "250000 100000\n");
    put(*state, "sys/fs/cgroup/ci", "memory.max", "17179869184\n");
    assert_limited(*state, 2, 16 * FW_GIB);
}

static void a_containers_own_cgroup_is_the_root_in_version_1(void **state)
{
    put(*state, "proc/self", "cgroup", "4:memory:/docker/1\n2:cpu,cpuacct:/docker/1\n");
    put(*state, "sys/fs/cgroup/memory", "memory.limit_in_bytes", "8589934592\n");
    put(*state, "sys/fs/cgroup/cpu,cpuacct", "cpu.cfs_quota_us", "50000\n");
    put(*state, "sys/fs/cgroup/cpu,cpuacct", "cpu.cfs_period_us", "100000\n");
    assert_limited(*state, 1, 8 * FW_GIB);
}

static void amd_targets_come_from_the_topology(void **state)
{
    static const int versions[] = {0, 90010, 90402, 90402, 110001};
    for (size_t i = 0; i < FW_COUNT(versions); i++) {
        FW_AUTO_FREE char *node = fw_format("sys/class/kfd/kfd/topology/nodes/%zu", i);
        FW_AUTO_FREE char *text = fw_format("simd_count 4\ngfx_target_version %d\n", versions[i]);
        put(*state, node, "properties", text);
    }
    FW_AUTO_STRINGS fw_strings targets = {0};
    fw_sysfs_amd_targets(*state, &targets);
    FW_AUTO_FREE char *list = fw_strings_join(&targets, " ");
    assert_string_equal(list, "gfx90a gfx942 gfx1101");
}

#define WITH_ROOT(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_scarcer_of_cpus_and_memory_decides),
        cmocka_unit_test(a_cap_only_lowers),
        cmocka_unit_test(a_forced_value_stays_and_the_other_fits_around_it),
        cmocka_unit_test(all_threads_fit_with_a_reserve_and_no_more_would),
        WITH_ROOT(a_parent_cgroups_limit_counts),
        WITH_ROOT(a_containers_own_cgroup_is_the_root_in_version_1),
        WITH_ROOT(amd_targets_come_from_the_topology),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
