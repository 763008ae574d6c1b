/* The queue of a run, for a simulated clock: scheduler_probe MACHINES CPUS GIB
 *
 * Reads "job GROUP TORCH UNITS" for each job, and then "end ENTRY" (-1 to begin). After each "end"
 * it prints "ENTRY MACHINE JOB SHARD SHARDS" for every entry that starts, and an empty line. */
#include <stdio.h>
#include <stdlib.h>

#include "fawheel/base/units.h"
#include "run/scheduler.h"

typedef FW_ARRAY(fw_job) job_list;

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

static void fill(fw_scheduler *scheduler, const job_list *jobs)
{
    FW_AUTO_STRINGS fw_strings seen = {0};
    FW_EACH (job, *jobs) {
        int shards = fw_strings_contain(&seen, job->kernel_group)
                         ? 0
                         : fw_scheduler_shards(scheduler, 1, job->units);
        fw_strings_add(&seen, job->kernel_group);
        for (int i = 0; i < shards; i++)
            fw_scheduler_add(scheduler, job, 1, shards);
    }
    FW_EACH (job, *jobs)
        fw_scheduler_add(scheduler, job, 1, 0);
}

static void advance(fw_scheduler *scheduler, const job_list *jobs, int ended)
{
    if (ended < 0)
        fill(scheduler, jobs);
    else if ((size_t)ended < scheduler->entries.count)
        fw_scheduler_end(scheduler, &scheduler->entries.items[ended], FW_ENTRY_DONE);
    for (const fw_scheduler_entry *entry; (entry = fw_scheduler_start(scheduler));) {
        size_t index = (size_t)(entry - scheduler->entries.items);
        printf("%zu %zu %td %zu %d\n", index, entry->machine, entry->job - jobs->items,
               index - entry->group, entry->shards);
    }
    puts("");
    fflush(stdout);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    FW_AUTO(fw_scheduler_clear) fw_scheduler scheduler = {0};
    const fw_resources budget = {number(argv[2]), number(argv[3]) * FW_GIB};
    for (int i = 0; i < number(argv[1]); i++)
        *FW_APPEND(scheduler.machines) =
            (fw_machine){.cpus = budget.cpus, .width = fw_scheduler_width(budget)};
    job_list jobs = {0};
    for (char line[512]; fgets(line, sizeof line, stdin);) {
        FW_AUTO_STRINGS fw_strings words = {0};
        fw_strings_split(&words, line, " \n");
        if (words.count == 4)
            *FW_APPEND(jobs) = (fw_job){.kernel_group = fw_copy(words.items[1]),
                                        .torch = fw_copy(words.items[2]),
                                        .units = number(words.items[3]),
                                        .module = fw_copy("extension")};
        else if (words.count == 2)
            advance(&scheduler, &jobs, number(words.items[1]));
    }
    FW_EACH (job, jobs)
        fw_job_clear(job);
    free(jobs.items);
    return 0;
}
