#include "recipes.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/markup.h"
#include "fawheel/matrix/version.h"

/* Where a wheel's torch comes from. Both texts are NULL for a torch that is on no index. */
typedef struct {
    char *requirement;
    char *index;
    bool is_flat;
    bool is_rocm;
} torch_source;

static void clear_source(torch_source *torch)
{
    free(torch->requirement);
    free(torch->index);
}

/* As the planner chooses it. */
static torch_source source_of(const fw_page_set *set, const fw_traits *traits)
{
    torch_source torch = {.is_rocm = *traits->toolkit == 'R'};
    fw_version version = fw_version_parse(traits->torch);
    const char *toolkit = traits->toolkit + strcspn(traits->toolkit, "0123456789");
    bool nightly = fw_starts_with(version.rest, ".dev");
    if (version.count != 2 || (*version.rest && !nightly) || !strchr(toolkit, '.') ||
        !set->torch_index)
        return torch;
    FW_AUTO_FREE char *minor = fw_minor_version(traits->torch);
    torch.requirement = fw_format("torch==%s.%s%s", minor, nightly ? "0" : "*", version.rest);
    fw_table_entry known = fw_facts_torch(set->facts, minor);
    const char *table = torch.is_rocm                                 ? "rocm"
                        : fw_starts_with(traits->platform, "Windows") ? "windows_x86_64"
                        : fw_ends_with(traits->platform, "arm64")     ? "linux_aarch64"
                                                                      : "linux_x86_64";
    const json_t *builds = known.exact && !nightly ? json_object_get(known.entry, table) : NULL;
    const char *build = fw_nearest_build(builds, toolkit, torch.is_rocm ? 0 : INT_MAX);
    torch.is_flat = torch.is_rocm && builds && !build;
    if (torch.is_flat) {
        const char *release =
            fw_json_string(fw_facts_toolkit(set->facts, "rocm", toolkit), "amd_release");
        FW_AUTO_FREE char *folder = fw_replace(fw_facts_default(set->facts, "amd_index"), "{rocm}",
                                               release ? release : toolkit);
        torch.index = fw_safe_url(folder);
        return torch;
    }
    FW_AUTO_FREE char *name = fw_replace(build ? build : toolkit, ".", torch.is_rocm ? "." : "");
    torch.index = fw_format("%s/%s%s%s", set->torch_index, nightly ? "nightly/" : "",
                            torch.is_rocm ? "rocm" : "cu", name);
    return torch;
}

static void add_commands(fw_text *out, const torch_source *torch, const fw_traits *traits,
                         const char *url)
{
    const char *project = traits->project;
    FW_AUTO_FREE char *get_torch =
        torch->index ? fw_format("pip install \"%s\" --%s \"%s\"\n", torch->requirement,
                                 torch->is_flat ? "find-links" : "index-url", torch->index)
                     : NULL;
    fw_text_printf(out, "# pip%s\n%s", get_torch ? "" : ", with its torch installed",
                   get_torch ? get_torch : "");
    const char *first =
        fw_json_string(json_object_get(fw_project_default()->index, "install_first"), project);
    if (first)
        fw_text_printf(out, "pip install %s\n", first);
    /* The index links only to what the default project's wheels need. */
    if (json_object_get(fw_project_default()->wheel_checks, project))
        fw_text_printf(out, "pip install %s --index-url \"%s\"\n\n", project, url);
    else
        fw_text_printf(out, "pip install \"%s==%s+%s\" --extra-index-url \"%s\"\n\n", project,
                       traits->version, traits->label, url);
    fw_text_add(out, "# uv\n");
    if (torch->index)
        fw_text_printf(out, "uv pip install \"%s\" --%s \"%s\"\n", torch->requirement,
                       torch->is_flat ? "find-links" : "index", torch->index);
    fw_text_printf(out, "uv pip install %s --index \"%s\"\n\n", project, url);
}

static void add_pyproject(fw_text *out, const torch_source *torch, const char *project,
                          const char *url)
{
    fw_text_printf(out, "# pyproject.toml, for uv\n[project]\ndependencies = [\"%s\"", project);
    if (torch->index)
        fw_text_printf(out, ", \"%s\"", torch->requirement);
    fw_text_printf(out,
                   "]\n\n[tool.uv.sources]\n%s = { index = \"wheels\" }\n%s\n"
                   "[[tool.uv.index]]\nname = \"wheels\"\nurl = \"%s\"\nexplicit = true\n\n",
                   project, torch->index ? "torch = { index = \"torch\" }\n" : "", url);
    /* ROCm's torch needs a Triton that is only on its own index. */
    if (torch->index)
        fw_text_printf(out, "[[tool.uv.index]]\nname = \"torch\"\nurl = \"%s\"\n%s%s\n",
                       torch->index, torch->is_flat ? "format = \"flat\"\n" : "",
                       torch->is_rocm ? "" : "explicit = true\n");
}

void fw_recipes_add(fw_text *out, const fw_page_set *set, const char *label,
                    const fw_traits *traits)
{
    const char *project = traits->project;
    FW_AUTO(clear_source) torch_source torch = source_of(set, traits);
    FW_AUTO_FREE char *url =
        fw_format("%s/whl/%s/", set->base_url ? set->base_url : FW_SOME_ADDRESS, label);
    add_commands(out, &torch, traits, url);
    add_pyproject(out, &torch, project, url);
    fw_text_add(out, "# requirements.txt\n");
    if (torch.index)
        fw_text_printf(out, "--%s %s\n%s\n", torch.is_flat ? "find-links" : "extra-index-url",
                       torch.index, torch.requirement);
    fw_text_printf(out, "--extra-index-url %s\n%s==%s+%s\n", url, project, traits->version,
                   traits->label);
    if (set->catalog->in_store)
        fw_text_printf(
            out,
            "\n# A bucket's own address serves no folder's page. There, name the page:\n"
            "pip install \"%s==%s+%s\" --find-links \"%s%s/index.html\"\n"
            "# For uv, give that address as the url of \"wheels\", with format = \"flat\".\n",
            project, traits->version, traits->label, url, project);
}
