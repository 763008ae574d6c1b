#include "fawheel/plan/plan.h"

#include <stdlib.h>
#include <string.h>

#include "fawheel/base/units.h"
#include "fawheel/matrix/version.h"
#include "fawheel/plan/step_costs.h"
#include "select.h"
#include "steps.h"

/* What a job was made from. */
typedef struct {
    const fw_cell *cell;
    fw_strings warnings;
    fw_strings notices;
} origin;

typedef struct {
    fw_plan *plan;
    FW_ARRAY(origin) origins; /* One for each job. */
    json_t *by_wheel;         /* A file name gives its job's index. */
    json_t *refused_ids;
    json_t *shared; /* For the partial jobs. */
} planner;

static void clear_origin(origin *from)
{
    fw_strings_clear(&from->warnings);
    fw_strings_clear(&from->notices);
}

static void clear_planner(planner *p)
{
    FW_EACH (from, p->origins)
        clear_origin(from);
    free(p->origins.items);
    json_decref(p->by_wheel);
    json_decref(p->refused_ids);
    json_decref(p->shared);
}

static bool same_strings(const fw_strings *a, const fw_strings *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        if (!fw_equal(a->items[i], b->items[i]))
            return false;
    return a->count == b->count;
}

static bool same_minor(const char *a, const char *b)
{
    fw_version first = fw_version_parse(a);
    fw_version second = fw_version_parse(b);
    return fw_version_compare(first, second, 2) == 0 && fw_equal(first.rest, second.rest);
}

/* Why two cells with one file name cannot be one job, or NULL if they can. The image and the
 * index are compared as written, since a patch version may change what they come to. */
static const char *difference(const fw_job *a, const fw_cell *a_cell, const fw_partial_job *partial)
{
    static const fw_key as_written[] = {FW_KEY_VERSION, FW_KEY_IMAGE, FW_KEY_TORCH_INDEX};
    const fw_job *b = &partial->job;
    for (size_t i = 0; i < FW_COUNT(as_written); i++)
        if (!fw_equal(fw_cell_text(a_cell, as_written[i]),
                      fw_cell_text(partial->cell, as_written[i])))
            return fw_keys[as_written[i]].name;
    const struct {
        bool same;
        const char *name;
    } aspects[] = {
        {a->project == b->project, "project"},
        {fw_equal(a->source, b->source), "source"},
        {same_minor(a->torch, b->torch), "torch-version"},
        {a->backend == b->backend && same_minor(a->toolkit, b->toolkit), "toolkit"},
        {same_strings(&a->archs, &b->archs), "archs"},
        {same_strings(&a->head_dims, &b->head_dims), "head-dims"},
        {same_strings(&a->dtypes, &b->dtypes), "dtypes"},
        {same_strings(&a->defines, &b->defines), "disable"},
        {json_equal(a->patches, b->patches), "patches"},
        {json_equal(a->env, b->env), "env"},
        {a->pins_torch == b->pins_torch, "pin-torch"},
    };
    for (size_t i = 0; i < FW_COUNT(aspects); i++)
        if (!aspects[i].same)
            return aspects[i].name;
    return NULL;
}

/* Moves the finished job and its remarks to their place in the plan. */
static void adopt(fw_partial_job *partial, fw_job *job, origin *from)
{
    *job = partial->job;
    *from = (origin){partial->cell, partial->warnings, partial->notices};
    partial->job = (fw_job){0};
    partial->warnings = partial->notices = (fw_strings){0};
}

static void note_patch_version(planner *p, const char *name, const char *kept, const char *lost)
{
    if (!fw_equal(kept, lost))
        fw_strings_take(&p->plan->notices,
                        fw_format("%s %s and %s give the same wheel name; %s is built in its place",
                                  name, lost, kept, kept));
}

static void merge(planner *p, fw_partial_job *partial, size_t index)
{
    fw_job *job = &p->plan->jobs.items[index];
    origin *from = &p->origins.items[index];
    int order = fw_version_order(partial->job.torch, job->torch);
    bool newer = (order ? order : fw_version_order(partial->job.toolkit, job->toolkit)) > 0;
    const fw_job *kept = newer ? &partial->job : job;
    const fw_job *lost = newer ? job : &partial->job;
    note_patch_version(p, "torch", kept->torch, lost->torch);
    note_patch_version(p, fw_partial_toolkit_name(partial), kept->toolkit, lost->toolkit);

    size_t cells = job->cells + 1;
    if (newer) {
        fw_job_clear(job);
        clear_origin(from);
        adopt(partial, job, from);
    }
    job->cells = cells;
}

/* False if the partial job is refused, because another job has its file name. */
static bool place(planner *p, fw_partial_job *partial)
{
    fw_plan *plan = p->plan;
    const json_t *earlier = json_object_get(p->by_wheel, partial->job.wheel);
    if (!earlier || !p->origins.items) {
        json_object_set_new(p->by_wheel, partial->job.wheel,
                            json_integer((json_int_t)plan->jobs.count));
        adopt(partial, FW_APPEND(plan->jobs), FW_APPEND(p->origins));
        return true;
    }
    size_t index = (size_t)json_integer_value(earlier);
    const fw_job *job = &plan->jobs.items[index];
    const char *aspect = difference(job, p->origins.items[index].cell, partial);
    if (aspect)
        return fw_refuse(partial,
                         "%s and %s differ in %s, but both would be named %s; give one a "
                         "label, such as \"{label}.mine\"",
                         job->id, partial->job.id, aspect, job->wheel);
    merge(p, partial, index);
    return true;
}

/* `is_unasked` says of a refusal that it comes from a version which only the facts have given. */
static bool complete(fw_partial_job *partial, bool *is_unasked)
{
    const fw_cell *cell = partial->cell;
    fw_partial_start(partial);
    *is_unasked = fw_partial_follows(partial);
    if (!fw_choose_source(partial) || !fw_choose_torch(partial))
        return false;
    *is_unasked = false;
    if (!fw_choose_image(partial))
        return false;
    *is_unasked = fw_cell_follows(cell, FW_KEY_VERSION) || fw_cell_follows(cell, FW_KEY_CUDA) ||
                  fw_cell_follows(cell, FW_KEY_ROCM);
    if (!fw_choose_targets(partial) || !fw_choose_kernels(partial))
        return false;
    *is_unasked = false;
    return fw_choose_name(partial) && fw_choose_variables(partial) && fw_choose_group(partial);
}

/* A matrix that comes to nothing must not look as if all were built. */
static void note_left_out(fw_plan *plan, size_t count, const char *example)
{
    plan->cells -= count;
    if (count)
        fw_strings_take(
            plan->jobs.count ? &plan->notices : &plan->warnings,
            fw_format("%zu combination%s of versions cannot be built and %s left out, such as %s",
                      count, fw_plural(count), count == 1 ? "is" : "are", example));
    else if (!plan->cells)
        fw_strings_add(&plan->warnings, "no cell is left; if a range has no version in the facts, "
                                        "`fawheel facts` brings them up to date");
}

static void add_new(fw_strings *list, json_t *seen, const fw_strings *remarks)
{
    FW_EACH (remark, *remarks) {
        if (!json_object_get(seen, *remark)) {
            json_object_set_new_nocheck(seen, *remark, json_true());
            fw_strings_add(list, *remark);
        }
    }
}

/* Only what concerns a job that will run is worth saying, and only once. */
static void collect_remarks(planner *p)
{
    fw_plan *plan = p->plan;
    FW_AUTO_JSON json_t *seen = json_object();
    FW_AUTO_STRINGS fw_strings merges = plan->notices;
    plan->notices = (fw_strings){0};
    FW_EACH (from, p->origins) {
        add_new(&plan->warnings, seen, &from->warnings);
        add_new(&plan->notices, seen, &from->notices);
    }
    add_new(&plan->notices, seen, &merges);
}

fw_plan *fw_plan_make(const fw_matrix *matrix, const fw_facts *facts,
                      const fw_plan_options *options, fw_error *err)
{
    FW_AUTO(fw_selection_clear) fw_selection selection = {0};
    if (!fw_select(matrix, facts, options, &selection, err))
        return NULL;
    fw_plan *plan = fw_alloc(sizeof *plan);
    plan->cells = selection.count;
    plan->budget = options->budget;
    plan->paces = json_incref(options->paces);

    FW_AUTO(clear_planner)
    planner p = {.plan = plan,
                 .by_wheel = json_object(),
                 .refused_ids = json_object(),
                 .shared = json_object()};
    size_t left_out = 0;
    FW_AUTO_FREE char *example = NULL;
    FW_EACH (selected, selection) {
        FW_AUTO(fw_partial_clear)
        fw_partial_job partial = {
            .cell = selected->cell, .facts = facts, .options = options, .shared = p.shared};
        partial.job.id = fw_copy(selected->id);
        bool is_unasked = false;
        if (complete(&partial, &is_unasked) && place(&p, &partial))
            continue;
        if (is_unasked) {
            left_out++;
            free(example);
            example = fw_format("%s: %s", selected->id, partial.refusal);
            continue;
        }
        char *id = fw_claim_id(p.refused_ids, selected->id, selected->cell->section);
        *FW_APPEND(plan->refused) = (fw_refusal){id, FW_STEAL(partial.refusal)};
    }
    collect_remarks(&p);
    if (matrix->has_selectors)
        note_left_out(plan, left_out, example);
    plan->peak = plan->jobs.count ? 0 : fw_usual_peak();
    FW_EACH (job, plan->jobs) {
        int64_t peak = fw_step_costs_peak(job->costs);
        plan->peak = peak > plan->peak ? peak : plan->peak;
    }
    plan->parallelism = fw_budget_parallelism(options->budget, plan->peak, options->forced);
    return plan;
}

void fw_plan_drop_published(fw_plan *plan, const json_t *found)
{
    size_t kept = 0;
    plan->published = plan->published ? plan->published : json_array();
    FW_EACH (job, plan->jobs) {
        json_t *entry = json_object_get(found, job->id);
        if (entry) {
            json_array_append(plan->published, entry);
            plan->cells -= job->cells;
            fw_job_clear(job);
        } else {
            plan->jobs.items[kept++] = *job;
        }
    }
    plan->jobs.count = kept;
}

void fw_plan_free(fw_plan *plan)
{
    if (!plan)
        return;
    FW_EACH (job, plan->jobs)
        fw_job_clear(job);
    FW_EACH (refusal, plan->refused) {
        free(refusal->id);
        free(refusal->reason);
    }
    free(plan->jobs.items);
    free(plan->refused.items);
    json_decref(plan->published);
    json_decref(plan->paces);
    fw_strings_clear(&plan->warnings);
    fw_strings_clear(&plan->notices);
    free(plan);
}

void fw_plan_release(fw_plan **plan)
{
    fw_plan_free(FW_STEAL(*plan));
}
