/* A plan as the matrix of a GitHub Actions workflow. */
#include "fawheel/plan/pins.h"
#include "fawheel/plan/render.h"
#include "grouping.h"
#include "runner.h"

/* Maps each place where jobs run to an object that maps each kernel group to its jobs' indexes. */
static json_t *group_by_runner(const fw_plan *plan, bool for_shards, bool by_image)
{
    json_t *places = json_object();
    for (size_t i = 0; i < plan->jobs.count; i++) {
        const fw_job *job = &plan->jobs.items[i];
        if (for_shards && (!job->module || !fw_starts_with(job->platform, "linux")))
            continue;
        FW_AUTO_FREE char *runner = json_dumps(job->runner, JSON_ENCODE_ANY);
        FW_AUTO_FREE char *place =
            fw_format("%s %s %s", job->platform, runner, by_image && job->image ? job->image : "");
        file_under(fw_json_object_at(places, place), job->kernel_group,
                   json_integer((json_int_t)i));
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

static json_t *make_entry(const fw_plan *plan, const json_t *indexes, const json_t *pins)
{
    FW_AUTO_STRINGS fw_strings ids = {0};
    FW_AUTO_STRINGS fw_strings pinned = {0};
    for (size_t i = 0; i < json_array_size(indexes); i++) {
        const fw_job *job = job_at(plan, indexes, i);
        const char *digest = fw_pins_digest(pins, job);
        FW_AUTO_FREE char *pin = digest ? fw_format("%s@%s", fw_pins_name(job), digest) : NULL;
        fw_strings_add(&ids, job->id);
        if (pin && !fw_strings_contain(&pinned, pin))
            fw_strings_add(&pinned, pin);
    }
    const fw_job *first = job_at(plan, indexes, 0);
    FW_AUTO_FREE char *only = fw_strings_join(&ids, " ");
    FW_AUTO_FREE char *words = pinned.count ? fw_strings_join(&pinned, " ") : NULL;
    return json_pack("{ss ss sO so ss ss*}", "only", only, "platform", first->platform, "runner",
                     first->runner, "runner_labels", fw_runner_labels(first), "group",
                     first->kernel_group, "pins", words);
}

static void add_entries(const fw_plan *plan, json_t *groups, size_t groups_each,
                        fw_workflow_options options, json_t *entries)
{
    FW_AUTO_JSON json_t *indexes = json_array();
    size_t done = 0;
    for (void *at = json_object_iter(groups); at; at = json_object_iter_next(groups, at)) {
        json_array_extend(indexes, json_object_iter_value(at));
        if (++done % groups_each && done < json_object_size(groups))
            continue;
        FW_AUTO_JSON json_t *entry = make_entry(plan, indexes, options.pins);
        if (!options.shards)
            json_array_append(entries, entry);
        for (int shard = 1; shard <= options.shards; shard++) {
            json_object_set_new(entry, "shard", json_sprintf("%d/%d", shard, options.shards));
            json_array_append_new(entries, json_copy(entry));
        }
        json_array_clear(indexes);
    }
}

/* A kernel group's jobs stay together, so that its kernels are compiled once. An entry has one
 * image where it can, since a hosted runner's disk hardly holds two. */
bool fw_plan_render_workflow(const fw_plan *plan, fw_workflow_options options, fw_text *out,
                             fw_error *err)
{
    bool sharded = options.shards > 0;
    size_t copies = sharded ? (size_t)options.shards : 1;
    FW_AUTO_JSON json_t *places = group_by_runner(plan, sharded, true);
    if (json_object_size(places) * copies > FW_MOST_WORKFLOW_ENTRIES) {
        json_decref(places);
        places = group_by_runner(plan, sharded, false);
    }
    if (json_object_size(places) * copies > FW_MOST_WORKFLOW_ENTRIES) {
        fw_fail(err, FW_ERROR_USAGE, "the jobs need %zu runners, and a GitHub matrix holds %d",
                json_object_size(places) * copies, FW_MOST_WORKFLOW_ENTRIES);
        return fw_error_hint(err, "select fewer with --section or --only%s",
                             sharded ? ", or lower --shards" : "");
    }
    size_t groups_each = 1;
    while (count_entries(places, groups_each) * copies > FW_MOST_WORKFLOW_ENTRIES)
        groups_each++;
    json_t *entries = json_array();
    for (void *at = json_object_iter(places); at; at = json_object_iter_next(places, at))
        add_entries(plan, json_object_iter_value(at), groups_each, options, entries);
    FW_AUTO_JSON json_t *document = json_pack("{so}", "include", entries);
    FW_AUTO_FREE char *line = json_dumps(document, JSON_COMPACT);
    fw_text_printf(out, "%s\n", line);
    return true;
}
