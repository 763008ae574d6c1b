#include "select.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "fingerprint.h"

static char *plain_id(const fw_cell *cell, const fw_project *project)
{
    const char *prefix = project->id_prefix;
    const char *backend = fw_cell_text(cell, FW_KEY_ROCM_BACKEND);
    const char *version = fw_cell_text(cell, FW_KEY_VERSION);
    const char *mark = strpbrk(version, ":@");
    FW_AUTO_FREE char *python = fw_replace(fw_cell_text(cell, FW_KEY_PYTHON), ".", "");
    fw_text id = {0};
    if (!mark)
        fw_text_printf(&id, "%s%s", prefix, version);
    else
        fw_text_printf(&id, "%s%.*s.%.7s", *mark == '@' ? prefix : "", (int)(mark - version),
                       version, mark + 1);
    /* An id names containers and files, where a "+" is not safe. */
    FW_AUTO_FREE char *torch = fw_replace(fw_cell_text(cell, FW_KEY_TORCH), "+", ".");
    fw_text_printf(&id, "-cp%s-torch%s", python, torch);
    if (cell->values[FW_KEY_CUDA])
        fw_text_printf(&id, "-cu%s", fw_cell_text(cell, FW_KEY_CUDA));
    else
        fw_text_printf(&id, "-rocm%s", fw_cell_text(cell, FW_KEY_ROCM));
    if (cell->values[FW_KEY_ROCM] && (project->variables.triton || !fw_equal(backend, "ck")))
        fw_text_printf(&id, "-%s", backend);
    fw_text_printf(&id, "-%s", fw_cell_text(cell, FW_KEY_PLATFORM));
    return fw_text_take(&id);
}

char *fw_claim_id(json_t *taken, const char *id, const char *section)
{
    char *claimed = fw_copy(id);
    if (json_object_get(taken, id)) {
        FW_AUTO_FREE char *stem = fw_format("%s-%s", id, section);
        /* The stem's entry counts its uses, so that a thousand twins take no thousand tries. */
        int64_t uses = fw_json_integer(taken, stem);
        do {
            free(claimed);
            claimed = ++uses == 1 ? fw_copy(stem) : fw_format("%s-%lld", stem, (long long)uses);
        } while (json_object_get(taken, claimed));
        json_object_set_new(taken, stem, json_integer(uses));
    }
    if (!json_object_get(taken, claimed))
        json_object_set_new(taken, claimed, json_integer(1));
    return claimed;
}

/* Stands for everything in the cell that bears on its wheel. */
static char *fingerprint(const fw_cell *cell)
{
    uint64_t print = 0;
    for (fw_key key = 0; key < FW_KEY_COUNT; key++)
        if (key != FW_KEY_RUNNER && key != FW_KEY_TIMEOUT)
            print = fw_fingerprint_json(print, cell->values[key]);
    return fw_format("%" PRIx64, print);
}

/* A glob also tries the id without its suffix, so that "*-linux_x86_64" leaves no cell out. */
static bool matches_any(const fw_strings *patterns, const char *id, const char *plain)
{
    FW_EACH (pattern, *patterns) {
        if (!strpbrk(*pattern, "*?[") ? fw_equal(*pattern, id)
                                      : !fnmatch(*pattern, id, 0) || !fnmatch(*pattern, plain, 0))
            return true;
    }
    return false;
}

static void split_all(const fw_strings *items, const char *separators, fw_strings *words)
{
    FW_EACH (item, *items)
        fw_strings_split(words, *item, separators);
}

static bool check_sections(const fw_matrix *matrix, const fw_strings *wanted, fw_error *err)
{
    FW_EACH (name, *wanted) {
        if (fw_strings_contain(&matrix->sections, *name))
            continue;
        FW_AUTO_FREE char *list = fw_strings_join(&matrix->sections, ", ");
        fw_fail(err, FW_ERROR_USAGE, "the matrix has no section \"%s\"", *name);
        return *list && fw_error_hint(err, "it has: %s", list);
    }
    return true;
}

static bool fail_no_match(const fw_strings *only, const char *example, fw_error *err)
{
    FW_AUTO_FREE char *patterns = fw_strings_join(only, " ");
    fw_fail(err, FW_ERROR_NO_MATCH, "--only '%s' matches no cell", patterns);
    if (!example)
        return fw_error_hint(err, "there are no cells to choose from");
    return fw_error_hint(err, "a glob must match a whole id, such as %s; try '*cp312*'", example);
}

bool fw_select(const fw_matrix *matrix, const fw_facts *facts, const fw_plan_options *options,
               fw_selection *selection, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings only = {0};
    FW_AUTO_STRINGS fw_strings skip = {0};
    FW_AUTO_STRINGS fw_strings sections = {0};
    split_all(&options->only, " \t\r\n", &only);
    split_all(&options->skip, " \t\r\n", &skip);
    split_all(&options->sections, " ,", &sections);
    if (!check_sections(matrix, &sections, err))
        return false;

    FW_AUTO_JSON json_t *taken = json_object();
    FW_AUTO_JSON json_t *ids = json_object(); /* By fingerprint. */
    const char *example = NULL;
    bool matched = !options->only.count;
    FW_EACH (cell, matrix->cells) {
        FW_AUTO_FREE char *plain = plain_id(cell, fw_facts_project(facts, cell));
        FW_AUTO_FREE char *print = fingerprint(cell);
        if (!json_object_get(ids, print)) {
            FW_AUTO_FREE char *claimed = fw_claim_id(taken, plain, cell->section);
            json_object_set_new(ids, print, json_string(claimed));
        }
        const char *id = fw_json_string(ids, print);
        if (sections.count && !fw_strings_contain(&sections, cell->section))
            continue;
        example = example ? example : id;
        if (options->only.count && !matches_any(&only, id, plain))
            continue;
        matched = true;
        if (!matches_any(&skip, id, plain))
            *FW_APPEND(*selection) = (fw_selected_cell){cell, fw_copy(id)};
    }
    return matched || fail_no_match(&only, example, err);
}

void fw_selection_clear(fw_selection *selection)
{
    FW_EACH (selected, *selection)
        free(selected->id);
    free(selection->items);
}
