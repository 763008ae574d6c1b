/* packages.md: every file, by platform and version. */
#include "fawheel/base/markup.h"
#include "fawheel/base/units.h"
#include "parts.h"
#include "tables.h"

static bool same_version(const fw_traits *a, const fw_traits *b)
{
    return fw_equal(a->with_commit, b->with_commit) && fw_equal(a->project, b->project) &&
           fw_equal(a->platform, b->platform);
}

static void add_download(fw_text *out, const fw_entry *entry)
{
    fw_text_add(out, "[");
    fw_add_markdown(out, entry->release->tag);
    if (entry->traits.glibc)
        fw_text_printf(out, ", manylinux 2.%d", entry->traits.glibc);
    fw_text_printf(out, "](%s)", entry->url);
}

static void add_version(fw_text *out, const fw_picks *wheels)
{
    FW_AUTO_FREE char *title = fw_title_of_version(&wheels->items[0]->traits);
    fw_text_printf(out, "\n### %s\n", title);
    fw_tables_add_triton_note(out, wheels);
    fw_text_printf(out,
                   "\n<details>\n<summary>%zu file%s</summary>\n\n"
                   "| PyTorch | Toolkit | Python | Downloads, newest first |\n|---|---|---|---|",
                   wheels->count, fw_plural(wheels->count));
    for (size_t i = 0; i < wheels->count; i++) {
        const fw_traits *traits = &wheels->items[i]->traits;
        if (i && fw_traits_order(&wheels->items[i - 1]->traits, traits) == 0) {
            fw_text_add(out, " · ");
        } else {
            FW_AUTO_FREE char *toolkit = fw_title_of_toolkit(traits);
            FW_AUTO_FREE char *python = fw_title_of_python(traits);
            fw_text_printf(out, "%s\n| %s | %s | ", i ? " |" : "", traits->torch, toolkit);
            fw_add_markdown(out, python);
            fw_text_add(out, " | ");
        }
        add_download(out, wheels->items[i]);
    }
    fw_text_add(out, " |\n\n</details>\n");
}

void fw_pages_add_packages(const fw_page_set *set)
{
    const fw_entries *all = &set->catalog->wheels;
    fw_text text = {0};
    fw_text_add(&text, "# Packages\n\nEach link is a file for `pip install URL`, named by its "
                       "release. A manylinux file runs on that glibc or a later one.\n");
    for (size_t i = 0; i < all->count;) {
        const fw_traits *first = &all->items[i].traits;
        if (!i || !fw_equal(all->items[i - 1].traits.platform, first->platform)) {
            fw_text_add(&text, "\n## ");
            fw_add_markdown(&text, first->platform);
            fw_text_add(&text, "\n");
        }
        FW_AUTO_PICKS fw_picks wheels = {0};
        do
            *FW_APPEND(wheels) = &all->items[i++];
        while (i < all->count && same_version(first, &all->items[i].traits));
        add_version(&text, &wheels);
    }
    fw_pages_add(set, "packages.md", &text);
}
