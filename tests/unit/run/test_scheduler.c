#include "suite.h"

#include <stdlib.h>

#include "fawheel/base/units.h"
#include "run/scheduler.h"

static char module[] = "extension";
static char group_a[] = "a";
static char group_b[] = "b";
static const fw_job job_a = {.module = module, .kernel_group = group_a, .units = 72};
static const fw_job job_b = {.module = module, .kernel_group = group_b, .units = 72};
static char newer[] = "2.11.0";
static const fw_job other_torch = {
    .module = module, .kernel_group = group_a, .units = 72, .torch = newer};

TEST(width_follows_cores_and_memory)
{
    assert_int_equal(fw_scheduler_width((fw_resources){2, 20 * FW_GIB}), 3);
    assert_int_equal(fw_scheduler_width((fw_resources){64, 14 * FW_GIB}), 3);
    assert_int_equal(fw_scheduler_width((fw_resources){96, 800 * FW_GIB}), 16);
    assert_int_equal(fw_scheduler_width((fw_resources){1, FW_MIB}), 1);
}

static void add_machines(fw_scheduler *scheduler, size_t count, int cpus, size_t width)
{
    for (size_t i = 0; i < count; i++) {
        size_t executor = scheduler->machines.count;
        *FW_APPEND(scheduler->machines) =
            (fw_machine){.executor = executor, .cpus = cpus, .width = width};
    }
}

static void add_wheels(fw_scheduler *scheduler, const fw_job *const *jobs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fw_scheduler_add(scheduler, jobs[i], UINT64_MAX, 0);
}

/* The index of the entry that starts, or -1. */
static ptrdiff_t start(fw_scheduler *scheduler)
{
    const fw_scheduler_entry *entry = fw_scheduler_start(scheduler);
    return entry ? entry - scheduler->entries.items : -1;
}

static void end(fw_scheduler *scheduler, size_t index)
{
    fw_scheduler_end(scheduler, &scheduler->entries.items[index], FW_ENTRY_DONE);
}

TEST(a_begun_group_goes_on_unless_cores_would_idle)
{
    for (int cpus = 4; cpus <= 96; cpus += 92) {
        FW_AUTO(fw_scheduler_clear) fw_scheduler scheduler = {0};
        add_machines(&scheduler, 1, cpus, 3);
        add_wheels(&scheduler, (const fw_job *[]){&job_a, &job_b, &job_a}, 3);
        assert_int_equal(start(&scheduler), 0);
        assert_int_equal(start(&scheduler), cpus == 4 ? 2 : 1);
    }
}

TEST(a_cold_group_starts_beside_the_bindings_of_a_warm_one)
{
    FW_AUTO(fw_scheduler_clear) fw_scheduler scheduler = {0};
    add_machines(&scheduler, 1, 4, 3);
    add_wheels(&scheduler, (const fw_job *[]){&job_a, &job_b, &job_a}, 3);
    assert_int_equal(start(&scheduler), 0);
    end(&scheduler, 0);
    assert_int_equal(start(&scheduler), 1);
    assert_int_equal(start(&scheduler), 2);
}

TEST(a_cold_group_is_compiled_by_one_torch)
{
    FW_AUTO(fw_scheduler_clear) fw_scheduler scheduler = {0};
    add_machines(&scheduler, 1, 4, 3);
    add_wheels(&scheduler, (const fw_job *[]){&job_a, &other_torch, &job_a}, 3);
    assert_int_equal(start(&scheduler), 0);
    assert_int_equal(start(&scheduler), 2);
    assert_int_equal(start(&scheduler), 1);
}

TEST(shards_spread_and_a_comparison_is_made_on_one_machine)
{
    FW_AUTO(fw_scheduler_clear) fw_scheduler scheduler = {0};
    add_machines(&scheduler, 2, 4, 1);
    fw_scheduler_add(&scheduler, &job_a, UINT64_MAX, 2);
    fw_scheduler_add(&scheduler, &job_a, UINT64_MAX, 2);
    add_wheels(&scheduler, (const fw_job *[]){&other_torch, &other_torch, &other_torch}, 3);
    assert_int_equal(start(&scheduler), 0);
    assert_int_equal(start(&scheduler), 1);
    end(&scheduler, 0);
    assert_int_equal(start(&scheduler), -1);
    end(&scheduler, 1);
    assert_int_equal(start(&scheduler), 2);
    assert_int_equal(start(&scheduler), -1);
    end(&scheduler, 2);
    assert_int_equal(start(&scheduler), 3);
    assert_int_equal(start(&scheduler), 4);
}

TEST(a_shard_fills_the_smallest_machine)
{
    FW_AUTO(fw_scheduler_clear) fw_scheduler scheduler = {0};
    add_machines(&scheduler, 1, 4, 5);
    assert_int_equal(fw_scheduler_shards(&scheduler, UINT64_MAX, 72), 0);
    add_machines(&scheduler, 1, 12, 13);
    assert_int_equal(fw_scheduler_shards(&scheduler, UINT64_MAX, 72), 4);
    assert_int_equal(fw_scheduler_shards(&scheduler, UINT64_MAX, 6), 2);
    assert_int_equal(fw_scheduler_shards(&scheduler, 2, 72), 0);
    assert_int_equal(fw_scheduler_shards(&scheduler, 4, 72), 0);
}

static void check_start(const fw_scheduler *scheduler, const fw_scheduler_entry *entry)
{
    const fw_machine *machine = &scheduler->machines.items[entry->machine];
    assert_true(!machine->lost && (entry->executors >> machine->executor & 1));
    assert_in_range(machine->running, 1, machine->width);
    FW_EACH (other, scheduler->entries)
        if (!entry->shards && other->shards && other->group == entry->group)
            assert_int_equal(other->state, FW_ENTRY_DONE);
}

TEST(all_work_gets_done_on_fitting_machines_though_some_are_lost)
{
    const fw_job *const jobs[] = {&job_a, &job_b, &other_torch};
    uint64_t seed = 5;
    for (int round = 0; round < 200; round++) {
        FW_AUTO(fw_scheduler_clear) fw_scheduler scheduler = {0};
        for (size_t left = 1 + random_below(&seed, 4); left; left--)
            add_machines(&scheduler, 1, 1 + (int)random_below(&seed, 64),
                         1 + random_below(&seed, 3));
        for (size_t left = random_below(&seed, 20); left; left--)
            fw_scheduler_add(&scheduler, jobs[random_below(&seed, 3)], 1 | random_below(&seed, 16),
                             random_below(&seed, 4) ? 0 : 3);
        for (size_t done = 0; done < scheduler.entries.count;) {
            for (const fw_scheduler_entry *entry; (entry = fw_scheduler_start(&scheduler));)
                check_start(&scheduler, entry);
            FW_ARRAY(fw_scheduler_entry *) running = {0};
            FW_EACH (entry, scheduler.entries)
                if (entry->state == FW_ENTRY_RUNNING)
                    *FW_APPEND(running) = entry;
            if (!running.count) {
                fail_msg("round %d is stuck", round);
                return;
            }
            fw_scheduler_entry *ended = running.items[random_below(&seed, running.count)];
            bool lost = ended->machine && !random_below(&seed, 8);
            scheduler.machines.items[ended->machine].lost |= lost;
            fw_scheduler_end(&scheduler, ended, lost ? FW_ENTRY_QUEUED : FW_ENTRY_DONE);
            done += !lost;
            free(running.items);
        }
        assert_int_equal(start(&scheduler), -1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(width_follows_cores_and_memory),
        cmocka_unit_test(a_begun_group_goes_on_unless_cores_would_idle),
        cmocka_unit_test(a_cold_group_starts_beside_the_bindings_of_a_warm_one),
        cmocka_unit_test(a_cold_group_is_compiled_by_one_torch),
        cmocka_unit_test(shards_spread_and_a_comparison_is_made_on_one_machine),
        cmocka_unit_test(a_shard_fills_the_smallest_machine),
        cmocka_unit_test(all_work_gets_done_on_fitting_machines_though_some_are_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
