#include "scheduler.h"

#include <limits.h>
#include <stdlib.h>

#include "fawheel/base/units.h"

#define MOST_CONTAINERS 16
#define MEMORY_FOR_EACH (4 * FW_GIB)
#define USUAL_UNITS 72

void fw_scheduler_clear(fw_scheduler *scheduler)
{
    free(scheduler->machines.items);
    free(scheduler->entries.items);
    *scheduler = (fw_scheduler){0};
}

size_t fw_scheduler_width(fw_resources budget)
{
    int64_t width = budget.memory / MEMORY_FOR_EACH;
    if (width > budget.cpus + 1)
        width = budget.cpus + 1;
    if (width > MOST_CONTAINERS)
        width = MOST_CONTAINERS;
    return width < 1 ? 1 : (size_t)width;
}

static bool serves(const fw_machine *machine, uint64_t executors)
{
    return !machine->lost && (executors >> machine->executor & 1);
}

/* A shard fills the smallest machine, and a larger one takes several. */
int fw_scheduler_shards(const fw_scheduler *scheduler, uint64_t executors, int units)
{
    int least = INT_MAX;
    int64_t all = 0;
    FW_EACH (machine, scheduler->machines) {
        if (serves(machine, executors)) {
            least = machine->cpus < least ? machine->cpus : least;
            all += machine->cpus;
        }
    }
    int64_t fill_machines = all / least;
    int64_t use_units = ((int64_t)(units ? units : USUAL_UNITS) + least - 1) / least;
    int64_t shards = fill_machines < use_units ? fill_machines : use_units;
    return shards > 1 ? (int)shards : 0;
}

void fw_scheduler_add(fw_scheduler *scheduler, const fw_job *job, uint64_t executors, int shards)
{
    size_t own = scheduler->entries.count;
    fw_scheduler_entry entry = {
        .job = job, .executors = executors, .shards = shards, .group = own, .torch_group = own};
    for (size_t i = 0; i < own && entry.torch_group == own; i++) {
        const fw_scheduler_entry *other = &scheduler->entries.items[i];
        if (other->torch_group != i || !fw_equal(other->job->kernel_group, job->kernel_group))
            continue;
        entry.group = other->group;
        if (fw_equal(other->job->torch, job->torch))
            entry.torch_group = i;
    }
    *FW_APPEND(scheduler->entries) = entry;
}

bool fw_scheduler_has_machine(const fw_scheduler *scheduler, const fw_scheduler_entry *entry)
{
    FW_EACH (machine, scheduler->machines)
        if (serves(machine, entry->executors))
            return true;
    return false;
}

/* How far a group, or its part with one torch, has come. */
typedef struct {
    fw_entry_state state;
    bool awaits_shards;
    const fw_scheduler_entry *leader; /* A running wheel job, while nothing is done. */
} group_state;

/* Both arrays go by the index of an entry. */
typedef struct {
    const fw_scheduler *scheduler;
    group_state *groups;
    group_state *torch_groups;
} overview;

static void count_in(group_state *group, const fw_scheduler_entry *entry)
{
    group->state = entry->state > group->state ? entry->state : group->state;
    group->awaits_shards |= entry->shards && entry->state != FW_ENTRY_DONE;
    if (group->state == FW_ENTRY_DONE)
        group->leader = NULL;
    else if (!group->leader && entry->state == FW_ENTRY_RUNNING && !entry->shards &&
             entry->job->module)
        group->leader = entry;
}

static bool has_leader_elsewhere(const group_state *group, size_t machine)
{
    return group->leader && group->leader->machine != machine;
}

/* A leader compiles what the others need: a group's kernels, or a torch's comparison. They may
 * join it only where they share its cache. */
static bool may_start(const overview *self, const fw_scheduler_entry *entry, size_t machine)
{
    const group_state *group = &self->groups[entry->group];
    return entry->state == FW_ENTRY_QUEUED &&
           serves(&self->scheduler->machines.items[machine], entry->executors) &&
           (entry->shards || !group->awaits_shards) && !has_leader_elsewhere(group, machine) &&
           !has_leader_elsewhere(&self->torch_groups[entry->torch_group], machine);
}

/* How many cores a running entry could keep busy: a binding, and the kernels that it compiles. */
static int work_of(const overview *self, const fw_scheduler_entry *entry)
{
    int units = entry->job->units ? entry->job->units : USUAL_UNITS;
    int cpus = self->scheduler->machines.items[entry->machine].cpus;
    int share = entry->shards ? (units + entry->shards - 1) / entry->shards : 0;
    if (share) /* No more than the cores, so that a second shard fills in behind its last units. */
        return share < cpus ? share : cpus;
    return 1 + (self->groups[entry->group].leader == entry ? units : 0);
}

/* Torches that compile side by side would each have to be compared with every other. So a cold
 * group is joined by jobs with the torch that began it, if there are any. */
static fw_scheduler_entry *prefer_same_torch(const overview *self, fw_scheduler_entry *choice,
                                             size_t machine)
{
    const fw_scheduler_entry *leader = self->groups[choice->group].leader;
    FW_EACH (entry, self->scheduler->entries)
        if (leader && entry->torch_group == leader->torch_group && may_start(self, entry, machine))
            return entry;
    return choice;
}

static fw_scheduler_entry *choose(const overview *self, size_t machine, int64_t work)
{
    fw_scheduler_entry *first[FW_ENTRY_DONE + 1] = {0};
    FW_EACH (entry, self->scheduler->entries) {
        /* Every shard is cold work, however far its group has come. */
        fw_entry_state state = entry->shards ? FW_ENTRY_QUEUED : self->groups[entry->group].state;
        if (!first[state] && may_start(self, entry, machine))
            first[state] = entry;
    }
    fw_scheduler_entry *cold = first[FW_ENTRY_QUEUED];
    fw_scheduler_entry *begun = first[FW_ENTRY_DONE];
    if (!begun && first[FW_ENTRY_RUNNING])
        begun = prefer_same_torch(self, first[FW_ENTRY_RUNNING], machine);
    /* Twice the cores, because the last units of a group leave most of them idle. */
    bool lacks_work = work < 2 * (int64_t)self->scheduler->machines.items[machine].cpus;
    /* A shard that waits here could run at once on the next machine to come free. */
    if (cold && cold->shards && !lacks_work)
        return begun;
    return cold && (lacks_work || !begun) ? cold : begun;
}

fw_scheduler_entry *fw_scheduler_start(fw_scheduler *scheduler)
{
    FW_AUTO_FREE group_state *groups = fw_alloc(scheduler->entries.count * sizeof *groups);
    FW_AUTO_FREE group_state *torch_groups =
        fw_alloc(scheduler->entries.count * sizeof *torch_groups);
    FW_EACH (entry, scheduler->entries) {
        count_in(&groups[entry->group], entry);
        count_in(&torch_groups[entry->torch_group], entry);
    }
    const overview self = {scheduler, groups, torch_groups};
    FW_AUTO_FREE int64_t *work = fw_alloc(scheduler->machines.count * sizeof *work);
    FW_EACH (entry, scheduler->entries)
        if (entry->state == FW_ENTRY_RUNNING)
            work[entry->machine] += work_of(&self, entry);

    fw_scheduler_entry *choice = NULL;
    size_t place = 0;
    double least_load = 0;
    for (size_t i = 0; i < scheduler->machines.count; i++) {
        const fw_machine *machine = &scheduler->machines.items[i];
        double load = (double)(work[i] + 1) / machine->cpus;
        if (machine->lost || machine->running >= machine->width || (choice && load >= least_load))
            continue;
        fw_scheduler_entry *entry = choose(&self, i, work[i]);
        if (entry) {
            choice = entry;
            place = i;
            least_load = load;
        }
    }
    if (choice) {
        choice->state = FW_ENTRY_RUNNING;
        choice->machine = place;
        scheduler->machines.items[place].running++;
    }
    return choice;
}

void fw_scheduler_end(fw_scheduler *scheduler, fw_scheduler_entry *entry, fw_entry_state state)
{
    if (entry->state == FW_ENTRY_RUNNING)
        scheduler->machines.items[entry->machine].running--;
    entry->state = state;
}
