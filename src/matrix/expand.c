/* Multiplies the sections out. Each is one matrix of GitHub Actions: the first axis varies
 * slowest, `exclude` comes first, and an `include` that fits no cell becomes a cell. */
#include <stdlib.h>
#include <string.h>

#include "fawheel/matrix/version.h"
#include "outline.h"
#include "spelling.h"

#ifdef __aarch64__
static const bool runs_on_arm = true;
#else
static const bool runs_on_arm = false;
#endif

typedef struct {
    const fw_outline *outline;
    fw_matrix *matrix;
    size_t combinations; /* So far, before `exclude`. */
    bool *top_rule_used; /* For each `include` at the top. */
    fw_error *err;
} expansion;

/* A section with its defaults applied, and the cells that its axes gave. */
typedef struct {
    const char *name;
    fw_settings settings;
    size_t first;
    size_t end;
} block;

static fw_key other_toolkit(fw_key toolkit)
{
    return toolkit == FW_KEY_CUDA ? FW_KEY_ROCM : FW_KEY_CUDA;
}

/* The toolkit that `settings` names, or `otherwise` if it names neither or both. */
static fw_key toolkit_of(const fw_settings *settings, fw_key otherwise)
{
    bool cuda = settings->values[FW_KEY_CUDA];
    bool rocm = settings->values[FW_KEY_ROCM];
    return cuda == rocm ? otherwise : cuda ? FW_KEY_CUDA : FW_KEY_ROCM;
}

static bool check_one_toolkit(const fw_settings *settings, fw_error *err)
{
    if (!settings->values[FW_KEY_CUDA] || !settings->values[FW_KEY_ROCM])
        return true;
    fw_fail_at(err, settings->place, "a cell cannot have both a CUDA and a ROCm version");
    return fw_error_hint(err, "give each its own section");
}

/* Variables and patches add up; any other key replaces. */
static void overlay(fw_matrix *matrix, json_t **values, const fw_settings *over, fw_key from)
{
    for (fw_key key = from; key < FW_KEY_COUNT; key++) {
        if (over->values[key] && key >= FW_KEY_ENV)
            values[key] = fw_matrix_join(matrix, values[key], over->values[key]);
        else if (over->values[key])
            values[key] = over->values[key];
    }
}

static void set_default(fw_matrix *matrix, fw_settings *settings, fw_key key, const char *text)
{
    if (!settings->values[key])
        settings->values[key] =
            fw_matrix_keep(matrix, json_pack(key < FW_AXIS_COUNT ? "[s]" : "s", text));
}

/* Applies the flags, and keeps the axes of one toolkit. */
static void settle(expansion *e, fw_settings *settings, fw_key toolkit)
{
    overlay(e->matrix, settings->values, &e->outline->flags, 0);
    settings->values[other_toolkit(toolkit)] = NULL;
    if (toolkit == FW_KEY_ROCM)
        set_default(e->matrix, settings, FW_KEY_ROCM_BACKEND, "ck");
    else
        settings->values[FW_KEY_ROCM_BACKEND] = NULL;
}

/* The first axis that a cell needs and `settings` lacks, or FW_KEY_COUNT. */
static fw_key missing_axis(const fw_settings *settings, fw_key toolkit)
{
    for (fw_key key = 0; key < FW_KEY_CUDA; key++)
        if (!settings->values[key])
            return key;
    return settings->values[FW_KEY_CUDA] || settings->values[FW_KEY_ROCM] ? FW_KEY_COUNT : toolkit;
}

/* Nobody knows the patch number that "latest" will bring, so there 2.9 means any 2.9. */
static bool has_value(const fw_cell *cell, fw_key key, const json_t *wanted)
{
    const char *word = json_string_value(wanted);
    const char *value = fw_cell_text(cell, key);
    if (!value || fw_equal(word, value) || json_equal(wanted, cell->selectors[key]))
        return value;
    return fw_equal(word, FW_ALL) ||
           ((strspn(word, "<>=!") || (key != FW_KEY_PYTHON && fw_cell_follows(cell, key) &&
                                      fw_version_parse(word).count == 2)) &&
            fw_range_holds(word, value));
}

/* Whether every axis of `rule`, and its platform, has the cell's value. */
static bool matches(const fw_settings *rule, const fw_cell *cell)
{
    for (fw_key key = 0; key < FW_AXIS_COUNT; key++) {
        const json_t *wanted = rule->values[key];
        bool found = !wanted;
        for (size_t i = 0; !found && i < json_array_size(wanted); i++)
            found = has_value(cell, key, json_array_get(wanted, i));
        if (!found)
            return false;
    }
    const json_t *platform = rule->values[FW_KEY_PLATFORM];
    return !platform || json_equal(platform, cell->values[FW_KEY_PLATFORM]);
}

static bool matches_any(const fw_rules *rules, const fw_cell *cell)
{
    FW_EACH (rule, *rules)
        if (matches(rule, cell))
            return true;
    return false;
}

static bool count_combinations(expansion *e, const fw_settings *settings, size_t *count)
{
    double product = 1;
    for (fw_key key = 0; key < FW_AXIS_COUNT; key++)
        product *= settings->values[key] ? (double)json_array_size(settings->values[key]) : 1;
    if ((double)e->combinations + product > FW_MATRIX_MAX_CELLS) {
        fw_fail_at(e->err, settings->place, "this makes %.0f cells, and the limit is %d",
                   (double)e->combinations + product, FW_MATRIX_MAX_CELLS);
        return fw_error_hint(e->err, "shorten the lists, or split the file");
    }
    *count = (size_t)product;
    e->combinations += *count;
    return true;
}

/* Adds a cell for each version that its selectors from number `axis` on stand for. One that
 * `excluder` or the top excludes is left out; NULL excludes none. */
static bool add_selected(expansion *e, fw_cell cell, size_t axis, fw_place place,
                         const fw_section *excluder)
{
    static const fw_key order[] = {FW_KEY_VERSION, FW_KEY_TORCH, FW_KEY_PYTHON, FW_KEY_CUDA,
                                   FW_KEY_ROCM};
    while (axis < FW_COUNT(order) &&
           !(cell.values[order[axis]] && fw_is_selector(fw_cell_text(&cell, order[axis]))))
        axis++;
    if (axis == FW_COUNT(order)) {
        if (!excluder || !(matches_any(&e->outline->top.exclude, &cell) ||
                           matches_any(&excluder->exclude, &cell)))
            *FW_APPEND(e->matrix->cells) = cell;
        return true;
    }
    fw_key key = order[axis];
    const fw_selecting *selecting = e->outline->selecting;
    FW_AUTO_STRINGS fw_strings versions = {0};
    if (!selecting)
        return fw_fail_at(e->err, place, "\"%s\" is not one version", fw_cell_text(&cell, key));
    if (!selecting->select(selecting->context, e->matrix, &cell, key, &versions, e->err))
        return false;
    e->matrix->has_selectors = true;
    e->combinations += versions.count - (versions.count > 0);
    if (e->combinations > FW_MATRIX_MAX_CELLS)
        return fw_fail_at(e->err, place, "this makes more cells than the limit of %d",
                          FW_MATRIX_MAX_CELLS) ||
               fw_error_hint(e->err, "narrow the ranges, or split the file");
    cell.selectors[key] = cell.values[key];
    FW_EACH (version, versions) {
        cell.values[key] = fw_matrix_keep(e->matrix, json_string(*version));
        if (!add_selected(e, cell, axis + 1, place, excluder))
            return false;
    }
    return true;
}

static bool add_cells(expansion *e, const char *name, const fw_settings *settings,
                      const fw_section *excluder)
{
    size_t count = 0;
    if (!count_combinations(e, settings, &count))
        return false;
    for (size_t number = 0; number < count; number++) {
        fw_cell cell = {.section = name};
        size_t rest = number;
        for (fw_key key = FW_KEY_COUNT; key-- > 0;) {
            json_t *value = settings->values[key];
            size_t choices = key < FW_AXIS_COUNT ? json_array_size(value) : 0;
            cell.values[key] = choices ? json_array_get(value, rest % choices) : value;
            rest /= choices ? choices : 1;
        }
        if (!add_selected(e, cell, 0, settings->place, excluder))
            return false;
    }
    return true;
}

/* Gives the rule's keys to the block's own cells that it fits. Returns whether there were any. */
static bool extend_cells(expansion *e, const block *b, const fw_settings *rule)
{
    json_t *before[FW_KEY_COUNT - FW_AXIS_COUNT];
    const fw_cell *previous = NULL;
    for (size_t i = b->first; i < b->end; i++) {
        fw_cell *cell = &e->matrix->cells.items[i];
        if (!matches(rule, cell))
            continue;
        /* Neighbouring cells mostly start with the same values, and can share the result. */
        json_t **settings = cell->values + FW_AXIS_COUNT;
        if (previous && memcmp(before, settings, sizeof before) == 0) {
            memcpy(settings, previous->values + FW_AXIS_COUNT, sizeof before);
            continue;
        }
        memcpy(before, settings, sizeof before);
        overlay(e->matrix, cell->values, rule, FW_AXIS_COUNT);
        overlay(e->matrix, cell->values, &e->outline->flags, FW_AXIS_COUNT);
        previous = cell;
    }
    return previous;
}

static bool add_included_cell(expansion *e, const block *b, const fw_settings *rule)
{
    fw_key toolkit = toolkit_of(rule, FW_KEY_CUDA);
    fw_settings settings = b->settings;
    settings.place = rule->place;
    for (fw_key key = 0; key < FW_AXIS_COUNT; key++)
        settings.values[key] = NULL;
    overlay(e->matrix, settings.values, rule, 0);
    settle(e, &settings, toolkit);
    return check_one_toolkit(rule, e->err) && add_cells(e, b->name, &settings, NULL);
}

static bool is_whole_cell(const fw_settings *rule)
{
    return missing_axis(rule, FW_KEY_CUDA) == FW_KEY_COUNT;
}

/* Flags and new releases may well take away the cells that a rule was written for. */
static bool check_unused_rule(expansion *e, const fw_settings *rule)
{
    if (e->matrix->has_selectors)
        return true;
    for (fw_key key = 0; key < FW_KEY_COUNT; key++)
        if (e->outline->flags.values[key] && (key < FW_AXIS_COUNT || key == FW_KEY_PLATFORM))
            return true;
    fw_fail_at(e->err, rule->place, "this include fits no cell, and lacks \"%s\" to be a new one",
               fw_keys[missing_axis(rule, FW_KEY_CUDA)].name);
    return fw_error_hint(e->err, "name all four versions, or only values that the section has");
}

/* Whether a new cell from the top of the file has a place in this block. */
static bool belongs(const block *b, fw_key toolkit, const fw_settings *rule)
{
    const json_t *platform = rule->values[FW_KEY_PLATFORM];
    return is_whole_cell(rule) && rule->values[toolkit] &&
           (!platform || json_equal(platform, b->settings.values[FW_KEY_PLATFORM]));
}

static bool include_all(expansion *e, const block *b, fw_key toolkit, const fw_rules *own)
{
    const fw_rules *top = &e->outline->top.include;
    for (size_t i = 0; i < top->count; i++) {
        bool used = extend_cells(e, b, &top->items[i]);
        if (!used && belongs(b, toolkit, &top->items[i])) {
            if (!add_included_cell(e, b, &top->items[i]))
                return false;
            used = true;
        }
        e->top_rule_used[i] |= used;
    }
    FW_EACH (rule, *own)
        if (!extend_cells(e, b, rule) &&
            !(is_whole_cell(rule) ? add_included_cell(e, b, rule) : check_unused_rule(e, rule)))
            return false;
    return true;
}

/* The section's keys over the top's, with what its name implies between the two. */
static block open_block(expansion *e, const fw_section *section, fw_key toolkit)
{
    block b = {.name = section->name, .settings = e->outline->top.settings};
    const fw_section_kind *kind = fw_section_kind_find(section->name);
    b.settings.place = section->settings.place;
    if (kind) {
        b.settings.values[FW_KEY_PLATFORM] = NULL;
        set_default(e->matrix, &b.settings, FW_KEY_PLATFORM, kind->platform);
    }
    overlay(e->matrix, b.settings.values, &section->settings, 0);
    settle(e, &b.settings, toolkit);
    const char *platform = json_string_value(b.settings.values[FW_KEY_PLATFORM]);
    if (!kind || !fw_equal(kind->platform, platform))
        kind = fw_section_kind_default(platform, toolkit);
    set_default(e->matrix, &b.settings, FW_KEY_RUNNER, kind->runner);
    b.first = b.end = e->matrix->cells.count;
    return b;
}

static bool fail_missing(expansion *e, const block *b, fw_key key)
{
    bool general = key == FW_KEY_VERSION && b->settings.values[FW_KEY_PROJECT];
    if (!e->outline->has_file) {
        fw_fail(e->err, FW_ERROR_USAGE, "--%s%s is missing",
                general ? FW_PROJECT_VERSION : fw_keys[key].flag,
                key == FW_KEY_CUDA ? " or --rocm" : "");
        return fw_error_hint(e->err, "give --matrix FILE, or one cell like --flash-attn 2.8.3 "
                                     "--python 3.12 --torch 2.9.1 --cuda 12.8");
    }
    fw_fail_at(e->err, b->settings.place, "the section \"%s\" has no \"%s\"", b->name,
               general ? FW_PROJECT_VERSION : fw_keys[key].name);
    return fw_error_hint(e->err, "add it there or at the top, or set the section to false");
}

static bool has_axes(const fw_settings *settings)
{
    for (fw_key key = 0; key < FW_KEY_ROCM_BACKEND; key++)
        if (settings->values[key])
            return true;
    return false;
}

static bool expand_section(expansion *e, const fw_section *section, fw_key usual_toolkit)
{
    fw_key toolkit = toolkit_of(&section->settings, usual_toolkit);
    if (!check_one_toolkit(&section->settings, e->err))
        return false;
    block b = open_block(e, section, toolkit);
    fw_key missing = missing_axis(&b.settings, toolkit);
    bool includes_only = !has_axes(&section->settings) && section->include.count;
    if (missing != FW_KEY_COUNT && !includes_only)
        return fail_missing(e, &b, missing);
    if (missing == FW_KEY_COUNT && !add_cells(e, b.name, &b.settings, section))
        return false;
    b.end = e->matrix->cells.count;
    return include_all(e, &b, toolkit, &section->include);
}

/* The section for cells that stand in none: the hosted one for their platform and toolkit. */
static fw_section implied_section(expansion *e, const fw_settings *settings, fw_key toolkit)
{
    const fw_outline *outline = e->outline;
    const fw_settings *layers[] = {&outline->top.settings, settings, &outline->flags};
    /* A file means the same on every machine; flags alone mean this one. */
    const char *platform = !outline->has_file && runs_on_arm ? "linux_aarch64" : "linux_x86_64";
    for (size_t i = 0; i < FW_COUNT(layers); i++)
        if (layers[i]->values[FW_KEY_PLATFORM])
            platform = json_string_value(layers[i]->values[FW_KEY_PLATFORM]);
    const char *name = fw_section_kind_default(platform, toolkit)->name;
    if (!fw_strings_contain(&e->matrix->sections, name))
        fw_strings_add(&e->matrix->sections, name);
    return (fw_section){.name = name, .settings.place = settings->place};
}

static bool expand_sections(expansion *e)
{
    const fw_outline *outline = e->outline;
    const fw_settings *top = &outline->top.settings;
    fw_key usual = toolkit_of(top, FW_KEY_CUDA);
    FW_EACH (section, outline->sections) {
        const fw_section_kind *kind = fw_section_kind_find(section->name);
        if (!expand_section(e, section, kind ? kind->toolkit : usual))
            return false;
    }
    bool flags_make_cells = has_axes(&outline->flags) && !outline->top.include.count;
    if (e->matrix->sections.count || (outline->has_file && !has_axes(top) && !flags_make_cells))
        return true;
    fw_key toolkit = toolkit_of(&outline->flags, usual);
    fw_section section = implied_section(e, top, toolkit);
    return check_one_toolkit(top, e->err) && check_one_toolkit(&outline->flags, e->err) &&
           expand_section(e, &section, toolkit);
}

static bool add_homeless_includes(expansion *e)
{
    const fw_rules *rules = &e->outline->top.include;
    for (size_t i = 0; i < rules->count; i++) {
        const fw_settings *rule = &rules->items[i];
        if (e->top_rule_used[i])
            continue;
        if (!is_whole_cell(rule)) {
            /* With every section off, there is nothing that it could fit. */
            if ((e->outline->sections.count || e->combinations || !e->matrix->sections.count) &&
                !check_unused_rule(e, rule))
                return false;
            continue;
        }
        fw_key toolkit = toolkit_of(rule, FW_KEY_CUDA);
        fw_section section = implied_section(e, rule, toolkit);
        block b = open_block(e, &section, toolkit);
        if (!add_included_cell(e, &b, rule))
            return false;
    }
    return true;
}

/* A flag that no cell has a place for must not pass as if it had worked. */
static bool check_flags_used(expansion *e)
{
    for (fw_key key = FW_KEY_CUDA; key < FW_AXIS_COUNT; key++) {
        bool used = !e->outline->flags.values[key] || !e->matrix->cells.count;
        FW_EACH (cell, e->matrix->cells)
            used = used || cell->values[key];
        if (!used) {
            fw_fail(e->err, FW_ERROR_USAGE, "--%s has no effect, as there is no %s cell",
                    fw_keys[key].flag, key == FW_KEY_CUDA ? "CUDA" : "ROCm");
            return fw_error_hint(e->err, "leave it out, or add such a section to the matrix");
        }
    }
    return true;
}

bool fw_outline_expand(const fw_outline *outline, fw_error *err)
{
    FW_AUTO_FREE bool *used = fw_alloc(outline->top.include.count * sizeof *used);
    expansion e = {outline, outline->matrix, 0, used, err};
    return expand_sections(&e) && add_homeless_includes(&e) && check_flags_used(&e);
}
