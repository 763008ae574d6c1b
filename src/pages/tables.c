#include "tables.h"

#include <stdlib.h>

#include "fawheel/base/markup.h"
#include "fawheel/project/project.h"
#include "fawheel/wheel/name.h"

void fw_picks_clear(fw_picks *picks)
{
    free(picks->items);
    *picks = (fw_picks){0};
}

char *fw_title_of_version(const fw_traits *traits)
{
    return fw_format("%s %s", traits->project, traits->with_commit);
}

char *fw_title_of_toolkit(const fw_traits *traits)
{
    return fw_format("%s%s%s%s", traits->toolkit, traits->triton ? ", Triton" : "",
                     *traits->toolkit && *traits->variant ? ", " : "", traits->variant);
}

char *fw_title_of_python(const fw_traits *traits)
{
    return fw_format("%s%s", traits->python, fw_ends_with(traits->python, "+") ? " (abi3)" : "");
}

static bool share_a_row(const fw_traits *a, const fw_traits *b)
{
    return fw_equal(a->label, b->label) && fw_equal(a->version, b->version) &&
           fw_equal(a->project, b->project) && fw_equal(a->platform, b->platform);
}

static void add_python(fw_text *row, const fw_entry *entry, bool is_twin, bool links)
{
    FW_AUTO_FREE char *python = fw_title_of_python(&entry->traits);
    FW_AUTO_FREE char *manylinux = fw_format("manylinux 2.%d", entry->traits.glibc);
    if (!is_twin) {
        fw_add_link(row, python, links ? entry->url : NULL);
    } else if (links) {
        fw_text_add(row, " (");
        fw_add_link(row, entry->traits.glibc ? manylinux : "copy", entry->url);
        fw_text_add(row, ")");
    }
}

/* Gives the index after the row that begins at `first`. */
static size_t add_row(fw_text *row, const fw_picks *wheels, size_t first, bool links)
{
    const fw_traits *traits = &wheels->items[first]->traits;
    FW_AUTO_FREE char *version = fw_title_of_version(traits);
    FW_AUTO_FREE char *toolkit = fw_title_of_toolkit(traits);
    fw_text_printf(row, "| %s | %s | %s | ", version, traits->torch, toolkit);
    size_t next = first;
    for (; next < wheels->count && share_a_row(traits, &wheels->items[next]->traits); next++) {
        const fw_entry *entry = wheels->items[next];
        bool is_twin =
            next > first && fw_equal(wheels->items[next - 1]->traits.python, entry->traits.python);
        fw_text_add(row, next > first && !is_twin ? ", " : "");
        add_python(row, entry, is_twin, links);
    }
    fw_text_add(row, " |\n");
    return next;
}

bool fw_tables_add(fw_text *out, const fw_picks *wheels, fw_tables_style style)
{
    const char *platform = NULL;
    for (size_t i = 0; i < wheels->count;) {
        FW_AUTO_TEXT fw_text row = {0};
        if (!fw_equal(platform, wheels->items[i]->traits.platform)) {
            platform = wheels->items[i]->traits.platform;
            fw_text_printf(&row, "\n%s ", style.heading);
            fw_add_markdown(&row, platform);
            fw_text_add(&row, "\n\n| Package | PyTorch | Toolkit | Python |\n|---|---|---|---|\n");
        }
        i = add_row(&row, wheels, i, style.links);
        if (style.limit && out->length + row.length > style.limit)
            return false;
        fw_text_add_n(out, row.data, row.length);
    }
    return true;
}

void fw_tables_add_triton_note(fw_text *out, const fw_picks *wheels)
{
    FW_EACH (entry, *wheels) {
        if ((*entry)->traits.triton) {
            fw_text_printf(out, "\nA Triton wheel works only with `%s=TRUE` at run time.\n",
                           fw_project_default()->variables.triton);
            return;
        }
    }
}
