/* A plan as the matrix of a GitHub Actions workflow. */
#include "fawheel/plan/render.h"
#include "grouping.h"
#include "runner.h"

/* Maps each place where jobs run to an object that maps each kernel group to its jobs' indexes. */
static json_t *group_by_runner(const fw_plan *plan, bool for_shards)
{
    json_t *places = json_object();
    for (size_t i = 0; i < plan->jobs.count; i++) {
        const fw_job *job = &plan->jobs.items[i];
        if (for_shards && (!job->module || !fw_starts_with(job->platform, "linux")))
            continue;
        FW_AUTO_FREE char *runner = json_dumps(job->runner, JSON_ENCODE_ANY);
        FW_AUTO_FREE char *place = fw_format("%s %s", job->platform, runner);
        if (!json_object_get(places, place))
            json_object_set_new(places, place, json_object());
        file_under(json_object_get(places, place), job->kernel_group, json_integer((json_int_t)i));
    }
    return places;
}

static size_t count_entries(json_t *places, size_t groups_each)
{
    size_t count = 0;
    for (void *at = json_object_iter(places); at; at = json_object_iter_next(places, at))
        count += (json_object_size(json_object_iter_value(at)) + groups_each - 1) / groups_each;
    return count;
}

static void add_entries(const fw_plan *plan, json_t *groups, size_t groups_each, int shards,
                        json_t *entries)
{
    FW_AUTO_TEXT fw_text only = {0};
    size_t done = 0;
    for (void *at = json_object_iter(groups); at; at = json_object_iter_next(groups, at)) {
        const json_t *indexes = json_object_iter_value(at);
        for (size_t i = 0; i < json_array_size(indexes); i++)
            fw_text_printf(&only, "%s%s", only.length ? " " : "", job_at(plan, indexes, i)->id);
        if (++done % groups_each && done < json_object_size(groups))
            continue;
        const fw_job *job = job_at(plan, indexes, 0);
        for (int shard = shards ? 1 : 0; shard <= shards; shard++)
            json_array_append_new(entries,
                                  json_pack("{ss ss sO so so*}", "only", only.data, "platform",
                                            job->platform, "runner", job->runner, "runner_labels",
                                            fw_runner_labels(job), "shard",
                                            shard ? json_sprintf("%d/%d", shard, shards) : NULL));
        fw_text_clear(&only);
    }
}

/* A kernel group's jobs stay together, so that its kernels are compiled once. */
bool fw_plan_render_workflow(const fw_plan *plan, int shards, fw_text *out, fw_error *err)
{
    FW_AUTO_JSON json_t *places = group_by_runner(plan, shards > 0);
    size_t copies = shards ? (size_t)shards : 1;
    if (json_object_size(places) * copies > FW_MOST_WORKFLOW_ENTRIES) {
        fw_fail(err, FW_ERROR_USAGE, "the jobs need %zu runners, and a GitHub matrix holds %d",
                json_object_size(places) * copies, FW_MOST_WORKFLOW_ENTRIES);
        return fw_error_hint(err, "select fewer with --section or --only%s",
                             shards ? ", or lower --shards" : "");
    }
    size_t groups_each = 1;
    while (count_entries(places, groups_each) * copies > FW_MOST_WORKFLOW_ENTRIES)
        groups_each++;
    json_t *entries = json_array();
    for (void *at = json_object_iter(places); at; at = json_object_iter_next(places, at))
        add_entries(plan, json_object_iter_value(at), groups_each, shards, entries);
    FW_AUTO_JSON json_t *document = json_pack("{so}", "include", entries);
    FW_AUTO_FREE char *line = json_dumps(document, JSON_COMPACT);
    fw_text_printf(out, "%s\n", line);
    return true;
}
