/* coverage.md: how much of a matrix exists, and what is missing. */
#include "fawheel/base/markup.h"
#include "parts.h"
#include "tables.h"

typedef struct {
    size_t wanted;
    size_t missing;
} count;

/* Rounds down, so that 100% means that nothing is missing. */
static void add_row(fw_text *out, const char *title, count row)
{
    size_t present = row.wanted - row.missing;
    fw_text_add(out, "| ");
    fw_add_markdown(out, title);
    fw_text_printf(out, " | %zu | %zu | %zu%% |\n", present, row.missing,
                   row.wanted ? 100 * present / row.wanted : 100);
}

void fw_coverage_add_table(fw_text *out, const fw_catalog *catalog)
{
    const fw_entries *wanted = &catalog->wanted;
    count total = {.wanted = wanted->count};
    count platform = {0};
    fw_text_add(out, "| Platform | Existing | Missing | Coverage |\n|---|--:|--:|--:|\n");
    for (size_t i = 0; i < wanted->count; i++) {
        const fw_entry *entry = &wanted->items[i];
        platform.wanted++;
        platform.missing += !entry->exists;
        total.missing += !entry->exists;
        if (i + 1 == wanted->count || !fw_equal(entry->traits.platform, entry[1].traits.platform)) {
            add_row(out, entry->traits.platform, platform);
            platform = (count){0};
        }
    }
    add_row(out, "Total", total);
}

void fw_pages_add_coverage(const fw_page_set *set)
{
    FW_AUTO_PICKS fw_picks missing = {0};
    FW_EACH (entry, set->catalog->wanted)
        if (!entry->exists)
            *FW_APPEND(missing) = entry;
    fw_text text = {0};
    fw_text_add(&text, "# Coverage\n\n");
    fw_coverage_add_table(&text, set->catalog);
    fw_text_add(&text, missing.count ? "\n## Missing\n" : "");
    fw_tables_add(&text, &missing, (fw_tables_style){.heading = "###"});
    fw_text_add(&text, missing.count ? "\n### By name\n\n" : "");
    FW_EACH (entry, missing)
        fw_text_printf(&text, "- `%s`\n", (*entry)->name);
    fw_pages_add(set, "coverage.md", &text);
}
