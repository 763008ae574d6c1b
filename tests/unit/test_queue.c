#include "suite.h"

#include "fawheel/base/units.h"
#include "run/queue.h"

static char module[] = "extension";
static char group_a[] = "a";
static char group_b[] = "b";
static const fw_job job_a = {.module = module, .kernel_group = group_a, .units = 72};
static const fw_job job_b = {.module = module, .kernel_group = group_b, .units = 72};

TEST(width_follows_cores_and_memory)
{
    assert_int_equal(fw_queue_width((fw_resources){2, 20 * FW_GIB}), 3);
    assert_int_equal(fw_queue_width((fw_resources){64, 14 * FW_GIB}), 3);
    assert_int_equal(fw_queue_width((fw_resources){96, 800 * FW_GIB}), 16);
    assert_int_equal(fw_queue_width((fw_resources){1, FW_MIB}), 1);
}

TEST(a_begun_group_goes_on_unless_cores_would_idle)
{
    fw_queue_entry entries[] = {{&job_a, FW_TURN_RUNNING}, {.job = &job_b}, {.job = &job_a}};
    assert_int_equal(fw_queue_next(entries, 3, 4), 2);
    assert_int_equal(fw_queue_next(entries, 3, 96), 1);

    /* Only bindings are left of a warm group, so the next one starts compiling beside them. */
    entries[0].turn = FW_TURN_DONE;
    assert_int_equal(fw_queue_next(entries, 3, 4), 1);
    entries[1].turn = FW_TURN_RUNNING;
    assert_int_equal(fw_queue_next(entries, 3, 4), 2);
}

TEST(a_cold_group_is_compiled_by_one_torch)
{
    static char other[] = "2.11.0";
    fw_job other_torch = job_a;
    other_torch.torch = other;
    fw_queue_entry entries[] = {{&job_a, FW_TURN_RUNNING}, {.job = &other_torch}, {.job = &job_a}};
    assert_int_equal(fw_queue_next(entries, 3, 4), 2);
    entries[2].turn = FW_TURN_RUNNING;
    assert_int_equal(fw_queue_next(entries, 3, 4), 1);
}

TEST(every_job_starts_exactly_once)
{
    uint64_t seed = 5;
    for (int round = 0; round < 100; round++) {
        fw_queue_entry entries[20];
        size_t count = random_below(&seed, FW_COUNT(entries) + 1);
        int cpus = 1 + (int)random_below(&seed, 100);
        for (size_t i = 0; i < count; i++)
            entries[i] = (fw_queue_entry){.job = random_below(&seed, 2) ? &job_a : &job_b};
        for (size_t started = 0; started < count; started++) {
            size_t next = fw_queue_next(entries, count, cpus);
            assert_in_range(next, 0, count - 1);
            assert_int_equal(entries[next].turn, FW_TURN_QUEUED);
            entries[next].turn = random_below(&seed, 2) ? FW_TURN_RUNNING : FW_TURN_DONE;
        }
        assert_int_equal(fw_queue_next(entries, count, cpus), count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(width_follows_cores_and_memory),
        cmocka_unit_test(a_begun_group_goes_on_unless_cores_would_idle),
        cmocka_unit_test(a_cold_group_is_compiled_by_one_torch),
        cmocka_unit_test(every_job_starts_exactly_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
