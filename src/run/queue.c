#include "queue.h"

#include "fawheel/base/units.h"

#define MOST_CONTAINERS 16
#define MEMORY_FOR_EACH (4 * FW_GIB)
#define USUAL_UNITS 72

size_t fw_queue_width(fw_resources budget)
{
    int64_t width = budget.memory / MEMORY_FOR_EACH;
    if (width > budget.cpus + 1)
        width = budget.cpus + 1;
    if (width > MOST_CONTAINERS)
        width = MOST_CONTAINERS;
    return width < 1 ? 1 : (size_t)width;
}

/* The furthest turn that any job of each group has reached, as an object by group. */
static json_t *group_turns(const fw_queue_entry *entries, size_t count)
{
    json_t *turns = json_object();
    for (size_t i = 0; i < count; i++) {
        const char *group = entries[i].job->kernel_group;
        if (entries[i].turn > fw_json_integer(turns, group))
            json_object_set_new(turns, group, json_integer(entries[i].turn));
    }
    return turns;
}

/* How many cores the running jobs could keep busy: a binding each, and cold groups' kernels. */
static int64_t work_in_hand(const fw_queue_entry *entries, size_t count, const json_t *turns)
{
    FW_AUTO_JSON json_t *counted = json_object();
    int64_t work = 0;
    for (size_t i = 0; i < count; i++) {
        const fw_job *job = entries[i].job;
        if (entries[i].turn != FW_TURN_RUNNING)
            continue;
        work++;
        if (job->module && fw_json_integer(turns, job->kernel_group) == FW_TURN_RUNNING &&
            !json_object_get(counted, job->kernel_group)) {
            json_object_set_new(counted, job->kernel_group, json_true());
            work += job->units ? job->units : USUAL_UNITS;
        }
    }
    return work;
}

/* Torches that compile side by side would each have to be compared with every other. So while a
 * group is cold, it is joined by jobs with the torch that began it, if there are any. */
static size_t prefer_same_torch(const fw_queue_entry *entries, size_t count, size_t choice)
{
    const char *group = entries[choice].job->kernel_group;
    const char *torch = NULL;
    for (size_t i = 0; i < count && !torch; i++)
        if (entries[i].turn == FW_TURN_RUNNING && fw_equal(entries[i].job->kernel_group, group))
            torch = entries[i].job->torch;
    for (size_t i = choice; i < count; i++)
        if (entries[i].turn == FW_TURN_QUEUED && fw_equal(entries[i].job->kernel_group, group) &&
            fw_equal(entries[i].job->torch, torch))
            return i;
    return choice;
}

size_t fw_queue_next(const fw_queue_entry *entries, size_t count, int cpus)
{
    FW_AUTO_JSON json_t *turns = group_turns(entries, count);
    size_t first[] = {[FW_TURN_QUEUED] = count, [FW_TURN_RUNNING] = count, [FW_TURN_DONE] = count};
    for (size_t i = count; i-- > 0;)
        if (entries[i].turn == FW_TURN_QUEUED)
            first[fw_json_integer(turns, entries[i].job->kernel_group)] = i;

    if (first[FW_TURN_RUNNING] < count)
        first[FW_TURN_RUNNING] = prefer_same_torch(entries, count, first[FW_TURN_RUNNING]);
    size_t begun = first[FW_TURN_DONE] < count ? first[FW_TURN_DONE] : first[FW_TURN_RUNNING];
    size_t cold = first[FW_TURN_QUEUED];
    if (begun == count || cold == count)
        return begun < cold ? begun : cold;
    /* Twice the cores, because the last units of a group leave most of them idle. */
    return work_in_hand(entries, count, turns) < 2 * (int64_t)cpus ? cold : begun;
}
